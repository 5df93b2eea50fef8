package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/testenv"
)

func TestGraphQLSchema_IsCurrent(t *testing.T) {
	want, err := distilGraphQL(testenv.Spec(t, "github.graphql.gz"))
	require.NoError(t, err)
	got, err := os.ReadFile("../schema.graphql")
	require.NoError(t, err)
	require.True(t, string(want) == string(got), "run go generate ./internal/contract")
}
