package graphql

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/forgerig/forgerig/internal/jsonsize"
)

// ErrTooLarge is the error for a request that is past a limit before its document is read.
var ErrTooLarge = errors.New("the request is over the limit")

// Request is the body of a GraphQL request.
type Request struct {
	Query, OperationName string
	Variables            Variables
}

// ParseRequest reads a body. The keys are exact, as they are for the services: a Go client whose
// struct lacks its tags sends "Query", which encoding/json would take.
func ParseRequest(body []byte) (request Request, err error) {
	if len(body) > MaxRequestBytes {
		return request, fmt.Errorf("%w of %d MiB", ErrTooLarge, MaxRequestBytes>>20)
	}
	if err := checkDensity(body); err != nil {
		return request, err
	}
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(body, &keys); err != nil {
		return request, err
	}
	read := func(key string, into any) error {
		if keys[key] == nil {
			return nil
		}
		return json.Unmarshal(keys[key], into)
	}
	err = errors.Join(read("query", &request.Query), read("operationName", &request.OperationName), read("variables", &request.Variables))
	return request, err
}

func checkDensity(data []byte) error {
	if err := jsonsize.Check(data); err != nil {
		return fmt.Errorf("%w of %w", ErrTooLarge, err)
	}
	return nil
}

// Variables are a request's variables, with numbers as json.Number.
type Variables map[string]any

// UnmarshalJSON reads an object, or a string that holds one, as some clients send.
func (v *Variables) UnmarshalJSON(data []byte) error {
	var text string
	if data[0] == '"' && json.Unmarshal(data, &text) == nil {
		if data = []byte(text); text == "" {
			return nil
		}
		if err := checkDensity(data); err != nil {
			return err
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(v))
}
