package inference

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/forgerig/forgerig/internal/textutil"
)

// reply is what the model answers, in any dialect.
type reply struct {
	// id is the same in every run, and differs between the replies of one run.
	id      string
	thought string
	text    string
	calls   []toolCall
	finish  finish
	// stop is the stop sequence that ended the text.
	stop  string
	input int
}

type toolCall struct {
	id, tool string
	// args is a JSON object, unless the call is broken.
	args   string
	broken bool
}

type finish int

const (
	finishStop finish = iota
	finishCalls
	finishSequence
	finishLength
	finishFiltered
)

const idLength = 24

func newID(seed string, n int) string {
	sum := sha256.Sum256([]byte(seed + "/" + strconv.Itoa(n)))
	return hex.EncodeToString(sum[:idLength/2])
}

// signature stands for the proof with which a provider recognises its own thinking when it comes back.
// Being hex, it reads the same in both of the base64 alphabets that clients encode it in again.
func signature(of string) string { return newID("signature/"+of, 0) }

func (r *reply) thoughtTokens() int { return tokensIn(len(r.thought)) }

func (r *reply) answerTokens() int {
	total := tokensIn(len(r.text))
	for _, call := range r.calls {
		total += tokensIn(len(call.args))
	}
	return total
}

func (r *reply) outputTokens() int { return r.thoughtTokens() + r.answerTokens() }

// stopAt ends the reply before the earliest of the stop sequences in its text.
func (r *reply) stopAt(stops []string) {
	for _, stop := range stops {
		if before, _, found := strings.Cut(r.text, stop); found && stop != "" {
			r.text, r.stop, r.calls, r.finish = before, stop, nil, finishSequence
		}
	}
}

// limit cuts the reply off after a number of tokens, which thinking uses up first.
func (r *reply) limit(tokens int) {
	r.finish, r.stop = finishLength, ""
	spend := func(text string) string {
		text = textutil.Head(text, max(tokens, 0)*bytesPerToken)
		tokens -= tokensIn(len(text))
		return text
	}
	r.thought = spend(r.thought)
	r.text = spend(r.text)
	for i := range r.calls {
		call := &r.calls[i]
		if args := spend(call.args); args == "" {
			r.calls = r.calls[:i]
			return
		} else if args != call.args {
			call.args, call.broken, r.calls = args, true, r.calls[:i+1]
			return
		}
	}
}

// pieces splits text for a stream. Even a short text comes in two, so that a client must join them.
func pieces(text string) []string {
	const usual, most = 24, 256
	size := max(utf8.UTFMax, min(usual, (len(text)+1)/2), len(text)/most)
	all := make([]string, 0, len(text)/size+2)
	for text != "" {
		piece := textutil.Head(text, size)
		if piece == "" {
			piece = text
		}
		all, text = append(all, piece), text[len(piece):]
	}
	return all
}
