package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/testenv"
)

func TestCommittedTableIsCurrent(t *testing.T) {
	want, err := distil(testenv.Spec(t, "github-rest.openapi.json.gz"))
	require.NoError(t, err)
	got, err := os.ReadFile("../operations.tsv")
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got), "operations.tsv is out of date: run go generate ./internal/contract")
}
