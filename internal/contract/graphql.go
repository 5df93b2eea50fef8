package contract

//go:generate go run ./generate $FORGERIG_SPECS/github.graphql.gz schema.graphql

import _ "embed"

// GraphQLSchema is the facts of GitHub's GraphQL schema, as SDL with one definition a line and no descriptions.
//
//go:embed schema.graphql
var GraphQLSchema string
