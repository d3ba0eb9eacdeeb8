package faketest

import (
	"errors"
	"os"
	"path/filepath"
)

var registeredPrograms = map[string]bool{}

// Main lets the test binary run as any of programs. Call it first in TestMain: in a process that was
// launched through [Fake.Path], it runs the fake and does not return.
func Main(programs ...Program) {
	for _, program := range programs {
		program.MainIfInstalled()
		registeredPrograms[program.Name] = true
	}
}

// Path returns an executable, named as the real agent's is, that launches this fake whatever its
// environment. It needs [Main].
func (f *Fake) Path() string {
	f.t.Helper()
	if f.path != "" {
		return f.path
	}
	if !registeredPrograms[f.program.Name] {
		f.failOnError(errors.New("launching an executable requires a call of faketest.Main with this program in TestMain"))
	}
	path, err := f.program.Install(filepath.Dir(string(f.dir)))
	f.failOnError(err)
	f.failOnError(f.controller.Connect())
	f.path = path
	return path
}

// OnPath puts [Fake.Path] first on PATH for the rest of the test, which must not be parallel.
func (f *Fake) OnPath() {
	f.t.Helper()
	f.t.Setenv("PATH", filepath.Dir(f.Path())+string(os.PathListSeparator)+os.Getenv("PATH"))
}
