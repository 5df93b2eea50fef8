package provider

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// MaxBody is the most characters in a body, with its stamp. It is GitHub's limit.
	MaxBody = 65536

	stampName = "forgerig:owner"
)

// Stamp says who wrote a text. Its fields are plain words, which need no escaping.
type Stamp struct {
	Agent, Owner string
	// Key is particular to one write.
	Key string
}

func (s Stamp) marker() string {
	return fmt.Sprintf("<!-- %s v1 agent=%s owner=%s key=%s -->", stampName, s.Agent, s.Owner, s.Key)
}

// Starts reports whether a body is that of this write. The owner is left out, as it can be reconfigured between two attempts.
func (s Stamp) Starts(body string) bool {
	marker, _, _ := strings.Cut(body, "-->")
	return strings.HasPrefix(marker, "<!-- "+stampName+" ") && strings.HasSuffix(marker, " key="+s.Key+" ")
}

// apply puts the stamp first, where no open code fence or comment of the text can hide it.
func (s Stamp) apply(field string, text *string) error {
	head := fmt.Sprintf("%s\nWritten by the agent `%s` for `%s`.", s.marker(), s.Agent, s.Owner)
	if *text == "" {
		*text = head
		return nil
	}
	head += "\n\n---\n\n"
	if length, room := utf8.RuneCountInString(*text), MaxBody-len(head); length > room {
		return Errorf(InvalidArgument, "%s has %d characters, and may have %d at most", field, length, room)
	}
	// A stamp in the text would credit it to somebody else. The other name is as long.
	*text = head + strings.ReplaceAll(*text, stampName, "forgerig:quote")
	return nil
}
