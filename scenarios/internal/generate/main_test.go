package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for path, generateFile := range generators {
		actual, err := os.ReadFile(filepath.Join("..", "..", "..", path))
		require.NoError(t, err)
		assert.Empty(t, cmp.Diff(generateFile(), string(actual)), `-expected +actual; run "go generate ./..."`)
	}
}
