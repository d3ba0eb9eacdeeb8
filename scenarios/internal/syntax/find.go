package syntax

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

var (
	// scenarioNamePattern includes the .txt that Notepad and TextEdit append. It excludes backups such as x~ and #x#.
	scenarioNamePattern = regexp.MustCompile(`(?i)\.scenario\s*(\.txt)?$`)
	// metadataNamePattern matches AppleDouble files and Emacs locks, which end in the name of another file.
	metadataNamePattern = regexp.MustCompile(`^\.[_#]`)
)

// FindScenarios returns path itself or, if path is a directory, the scenario files in its tree, in lexical order. It follows
// symbolic links and visits each directory once. A directory tree with no scenario file is an error.
func FindScenarios(path string) ([]string, error) {
	if !isDirectory(path) {
		return []string{path}, nil // If path is invalid, opening it reports the error.
	}
	files, err := walkDirectory(path, map[string]bool{})
	if err == nil && files == nil {
		err = fmt.Errorf("%s contains no .scenario file", path)
	}
	return files, err
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// walkDirectory returns the scenario files under directory, unless its resolved path is in visited.
func walkDirectory(directory string, visited map[string]bool) (files []string, err error) {
	resolvedPath, err := filepath.Abs(directory)
	if err == nil {
		resolvedPath, err = filepath.EvalSymlinks(resolvedPath)
	}
	if err != nil || visited[resolvedPath] {
		return nil, err
	}
	visited[resolvedPath] = true
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		switch {
		case !entry.Type().IsRegular() && isDirectory(path):
			nestedFiles, err := walkDirectory(path, visited)
			if err != nil {
				return nil, err
			}
			files = append(files, nestedFiles...)
		case scenarioNamePattern.MatchString(entry.Name()) && !metadataNamePattern.MatchString(entry.Name()):
			files = append(files, path)
		}
	}
	return files, nil
}
