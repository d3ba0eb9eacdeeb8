// Command generate writes the files derived from the verb table: the methods of scenarios.Story, and
// docs/vocabulary.md. "go generate ./..." runs it in the directory of package scenarios.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// generators maps each output path, relative to the module root, to the function that generates its contents.
var generators = map[string]func() string{
	"scenarios/story_verbs.go": generateStoryMethods,
	"docs/vocabulary.md":       language.FormatReference,
}

func main() {
	for path, generateFile := range generators {
		if err := os.WriteFile(filepath.Join("..", path), []byte(generateFile()), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}
