package jsonsize

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOf(t *testing.T) {
	for text, want := range map[string]Size{
		`{"a":[1,{"b":2,"c":3},4],"d":5}`: {Items: 3, Members: 4},
		`["[,{","\",,","\\",""]`:          {Items: 4},
		`]]["never closed,,\"`:            {Items: 1},
	} {
		assert.Equal(t, want, Of([]byte(text)), text)
	}
}

func TestCheck_AtEachLimit(t *testing.T) {
	for limit, text := range map[int]func(int) string{
		MaxDepth:  func(n int) string { return strings.Repeat("[", n) },
		maxValues: func(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" },
	} {
		assert.NoError(t, Check([]byte(text(limit))))
		assert.ErrorIs(t, Check([]byte(text(limit+1))), ErrTooLarge)
	}
}
