package textutil

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHead_KeepsCharactersWhole(t *testing.T) {
	for n, want := range []string{"", "a", "a", "a", "a€", "a€b", "a€b"} {
		assert.Equal(t, want, Head("a€b", n), n)
	}
}

func TestCamelCase_TakesAnyKey(t *testing.T) {
	for snake, want := range map[string]string{"start_line": "startLine", "a__b_": "aB", "_": "", "": ""} {
		assert.Equal(t, want, CamelCase(snake), snake)
	}
}
