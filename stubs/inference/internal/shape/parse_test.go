package shape

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/jsonsize"
)

// plain turns a value into what encoding/json gives.
func plain(t *testing.T, v *Value) any {
	require.True(t, json.Valid([]byte(v.Raw)), v.Raw)
	switch v.Kind {
	case Object:
		object := map[string]any{}
		for _, member := range v.Members() {
			object[member.Key] = plain(t, member)
		}
		return object
	case Array:
		array := []any{}
		for _, item := range v.Members() {
			array = append(array, plain(t, item))
		}
		return array
	case String:
		return v.Str
	case Integer, Number:
		return json.Number(v.Raw)
	case Boolean:
		return v.True()
	}
	return nil
}

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		` {"a" : [1, -2.5e3, "x\n\u00e9\ud83d\ude00", true, false, null, {}, [ ]], "a\"": {"b": "\ud83d"}, "c": 1, "c": 2} `,
		``, `[]`, `{} {}`, `{}x`, `{"a":`, `{"a":1,}`, `{"a":[1,]}`, `{"a"}`, `{1:2}`, `{"a":[}`, `{"a":01}`, "{\"a\":\"\n\"}", `{"a":"\x"}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !utf8.Valid(data) || jsonsize.Check(data) != nil {
			t.Skip()
		}
		var want map[string]any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		got, err := Parse(data)
		if !json.Valid(data) || decoder.Decode(&want) != nil || want == nil {
			require.Error(t, err)
			return
		}
		require.NoError(t, err)
		assert.Equal(t, want, plain(t, got))
	})
}

func TestCheckProto_NamesAMistakeInAnItemThatStandsForAList(t *testing.T) {
	v, err := Parse([]byte(`{"contents":{"role":1}}`))
	require.NoError(t, err)
	mistakes := Open(Fields{"contents": List(Open(Fields{"role": Of(String)}))}).CheckProto(v)
	require.Len(t, mistakes, 1)
	assert.Equal(t, "/contents//role", mistakes[0].At.Path(func(s Step) string { return "/" + s.Key }))
}
