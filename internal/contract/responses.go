package contract

//go:generate go run ./generate $FORGERIG_SPECS/github-rest.openapi.json.gz responses.tsv

import (
	_ "embed"
	"encoding/json"
	"strings"
)

// responses has a line for each operation's successful answers, and one for each schema that they share.
//
//go:embed responses.tsv
var responses string

// Response returns the names of the fields that a success can have, as a schema with no other facts.
func (o *Operation) Response() *Schema { return responseNamed(o.ID) }

func responseNamed(name string) *Schema {
	_, line, _ := strings.Cut(responses, "\n"+name+"\t")
	line, _, _ = strings.Cut(line, "\n")
	s := &Schema{}
	_ = json.Unmarshal([]byte(line), s) // a response with no content has no line, and no fields
	return s
}
