package policy

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// Limits that keep the work on one document small, whatever graphql_max_body_bytes says.
const (
	maxGraphQLTokens     = 100_000
	maxGraphQLOperations = 200
)

// graphQLCalls returns every operation in the request, whichever operationName selects,
// so that it does not matter which one the server runs.
func graphQLCalls(r *Request) ([]call, error) {
	documents, err := graphQLDocuments(r)
	if err != nil {
		return nil, err
	}
	var calls []call
	for _, text := range documents {
		document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Name: "query", Input: text}, maxGraphQLTokens)
		if err != nil {
			return nil, err
		}
		if len(document.Operations) == 0 || len(calls)+len(document.Operations) > maxGraphQLOperations {
			return nil, fmt.Errorf("a request must have between 1 and %d operations", maxGraphQLOperations)
		}
		for _, operation := range document.Operations {
			fields, err := rootFields(operation, document.Fragments)
			if err != nil {
				return nil, err
			}
			calls = append(calls, call{Request: r, operationType: string(operation.Operation), operationName: operation.Name, fields: fields})
		}
	}
	return calls, nil
}

var graphQLKeys = []string{"query", "operationName", "variables", "extensions"}

var errPersisted = errors.New("the request must carry its query as text; persisted queries are denied")

// isPersisted reports whether a server might run a stored query, whatever text comes with it.
func isPersisted(extensions string) bool {
	var found readings
	found.read(gjson.Parse(extensions), []string{"persistedQuery"})
	return len(found.values) > 0
}

func graphQLDocuments(r *Request) ([]string, error) {
	if r.Method == http.MethodGet && len(r.Body) == 0 {
		return graphQLInURL(r.RawQuery)
	}
	messages, err := envelopes(r, graphQLKeys...)
	if err != nil {
		return nil, err
	}
	documents := make([]string, len(messages))
	for i, message := range messages {
		query := message.Get("query")
		if query.Type != gjson.String || isPersisted(message.Get("extensions").Raw) {
			return nil, errPersisted
		}
		documents[i] = query.Str
	}
	return documents, nil
}

func graphQLInURL(rawQuery string) ([]string, error) {
	query, err := url.ParseQuery(rawQuery)
	for key := range query {
		if !slices.Contains(graphQLKeys, key) {
			return nil, fmt.Errorf("unknown parameter %q", key)
		}
	}
	if slices.ContainsFunc(query["extensions"], isPersisted) {
		return nil, errPersisted
	}
	if err != nil || len(query["query"]) != 1 {
		return nil, errors.New("the URL must have one query parameter")
	}
	return query["query"], nil
}

// envelopes returns the JSON object that was posted, or each in a batch. It refuses whatever would let
// a server find another message than we do: unknown and repeated keys, and the same keys outside the JSON.
func envelopes(r *Request, keys ...string) ([]gjson.Result, error) {
	body, ok := r.json()
	if r.Method != http.MethodPost || !ok || body.Type != gjson.JSON {
		return nil, errors.New("the request must be a POST of JSON")
	}
	for _, key := range keys {
		if shadow := r.shadows(key); shadow.unreadable || len(shadow.values) > 0 && key != "id" {
			return nil, fmt.Errorf("%q is also given outside the JSON body", key)
		}
	}
	messages := []gjson.Result{body}
	if body.IsArray() {
		if messages = body.Array(); len(messages) == 0 {
			return nil, errors.New("the batch is empty")
		}
	}
	for _, message := range messages {
		if err := checkKeys(message, keys); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

func checkKeys(message gjson.Result, known []string) (err error) {
	if !message.IsObject() {
		return errors.New("a message must be a JSON object")
	}
	seen := map[string]bool{}
	message.ForEach(func(key, _ gjson.Result) bool {
		if !slices.Contains(known, key.Str) || seen[key.Str] {
			err = fmt.Errorf("the key %q is repeated, or is not one of %s", key.Str, strings.Join(known, ", "))
		}
		seen[key.Str] = true
		return err == nil
	})
	return err
}

// rootFields returns the fields' own names, not their aliases, once for each time that they run.
func rootFields(operation *ast.OperationDefinition, definitions ast.FragmentDefinitionList) ([]string, error) {
	fragments := map[string]ast.SelectionSet{}
	for _, definition := range definitions {
		if _, repeated := fragments[definition.Name]; repeated {
			return nil, fmt.Errorf("the fragment %q is defined twice", definition.Name)
		}
		fragments[definition.Name] = definition.SelectionSet
	}
	var fields []string
	for pending := slices.Clone(operation.SelectionSet); len(pending) > 0; pending = pending[1:] {
		switch selection := pending[0].(type) {
		case *ast.Field:
			fields = append(fields, selection.Name)
		case *ast.InlineFragment:
			pending = append(pending, selection.SelectionSet...)
		case *ast.FragmentSpread:
			spread, defined := fragments[selection.Name]
			if !defined {
				return nil, fmt.Errorf("the fragment %q is not defined", selection.Name)
			}
			pending = append(pending, spread...)
			fragments[selection.Name] = nil // it runs once, however often it is spread
		}
	}
	if len(fields) == 0 {
		return nil, errors.New("an operation selects no field")
	}
	return fields, nil
}
