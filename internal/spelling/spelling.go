// Package spelling suggests the valid name that is closest to a mistyped one.
package spelling

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxWordLength bounds the cost of comparing a very long word.
const maxWordLength = 100

// FindClosest returns the choice with the smallest edit distance from word, and that distance. choices must not be empty.
func FindClosest(word string, choices []string) (closest string, distance int) {
	word = word[:min(len(word), maxWordLength)]
	closest = slices.MinFunc(choices, func(a, b string) int {
		return cmp.Or(levenshtein.ComputeDistance(word, a)-levenshtein.ComputeDistance(word, b), cmp.Compare(a, b))
	})
	return closest, levenshtein.ComputeDistance(word, closest)
}

// FindCorrection returns the choice closest to word, and whether word is probably a typo of it.
func FindCorrection(word string, choices []string) (closest string, isTypo bool) {
	closest, distance := FindClosest(word, choices)
	return closest, distance <= max(2, min(len(word), maxWordLength)/3)
}

// Suggest returns a hint that names the correction of word, or all choices if there is none.
func Suggest(word string, choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	if closest, isTypo := FindCorrection(word, choices); isTypo {
		return fmt.Sprintf("Did you mean %q?", closest)
	}
	return "Use one of: " + strings.Join(choices, ", ") + "."
}
