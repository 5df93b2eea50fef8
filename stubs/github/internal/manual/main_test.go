package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/textfile"
)

func TestPageIsCurrent(t *testing.T) {
	want, err := render()
	require.NoError(t, err)
	got, err := textfile.Read("../../../../docs/github.md", 1<<20)
	require.NoError(t, err)
	require.Equal(t, string(want), string(got), "run go generate ./stubs/github")
}
