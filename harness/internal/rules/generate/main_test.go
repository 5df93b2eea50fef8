package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCommittedTableIsCurrent(t *testing.T) {
	want, err := list("../../../..")
	require.NoError(t, err)
	got, err := os.ReadFile("../rules.txt")
	require.NoError(t, err)
	require.Equal(t, want, string(got), "rules.txt is out of date: run go generate ./harness/internal/rules")
}
