package inference_test

import (
	"cmp"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

// verdict is a request and what the real API says to it. Without a rule, the request is accepted.
type verdict struct {
	name, body    string
	rule, message string
	// status is that of the refusal, if it is not 400.
	status int
}

func checkVerdicts(t *testing.T, url string, verdicts []verdict) {
	t.Helper()
	for _, v := range verdicts {
		t.Run(v.name, func(t *testing.T) {
			r := newRig(t, "model: [{say: Hello., disobey: true}]")
			if v.rule == "" {
				r.ok(url, v.body)
				return
			}
			a := r.send(url, v.body)
			assert.Equal(t, cmp.Or(v.status, http.StatusBadRequest), a.Code, a.text)
			assert.Equal(t, v.rule, a.Rule)
			assert.Contains(t, a.message(), v.message)
			assert.Len(t, r.Unused(), 1, "a refused request uses no turn")
		})
	}
}

func refuses(name, body, rule, message string) verdict {
	return verdict{name: name, body: body, rule: rule, message: message}
}

func accepts(name, body string) verdict { return verdict{name: name, body: body} }
