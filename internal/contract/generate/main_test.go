package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/testenv"
)

func TestCommittedTableIsCurrent(t *testing.T) {
	for table, convert := range map[string]func([]byte) ([]byte, error){"operations.tsv": distil, "responses.tsv": distilResponses} {
		want, err := convert(testenv.Spec(t, "github-rest.openapi.json.gz"))
		require.NoError(t, err)
		got, err := os.ReadFile("../" + table)
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got), "%s is out of date: run go generate ./internal/contract", table)
	}
}
