package inference

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/forgerig/forgerig/internal/jsonsize"
	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// maxBody is the largest request that is read, as at Anthropic.
const maxBody = 32 << 20

// request is one HTTP request on its way through the stub.
type request struct {
	*Stub
	w     http.ResponseWriter
	r     *http.Request
	fault stubs.Fault

	provider provider
	route    *route
	target
	actor string
	body  *shape.Value
}

func (s *Stub) newRequest(w http.ResponseWriter, r *http.Request) *request {
	q := &request{Stub: s, w: w, r: r}
	q.findRoute()
	return q
}

func (q *request) isProbe() bool { return q.r.UserAgent() == probeAgent }

func (q *request) note() *ledger.Note { return &ledger.EntryOf(q.r.Context()).Note }

func (q *request) serve() *refusal {
	if refused := q.faultRefusal(); refused != nil {
		return refused
	}
	if q.route == noRoute {
		return q.notFound()
	}
	var refused *refusal
	if q.actor, refused = q.authenticate(); refused != nil {
		return refused
	}
	if q.route.serve == nil {
		return unmodelled(q.r.Method + " " + q.r.URL.Path)
	}
	if refused := cmp.Or(q.checkProject(), q.checkClaudeVersion()); refused != nil {
		return refused
	}
	if q.r.Method == http.MethodPost {
		if refused := q.readBody(); refused != nil {
			return refused
		}
	}
	if !q.route.generates() && (q.spoilsReply() || q.fault.Kind == stubs.FaultSlow) {
		q.faultMissed("a request for no reply")
	}
	return q.route.serve(q)
}

func (q *request) readBody() *refusal {
	data := stubs.Body(q.r)
	if len(data) > maxBody {
		return tooLarge(fmt.Sprintf("%d bytes", maxBody))
	}
	var err error
	if q.body, err = shape.Parse(data); errors.Is(err, jsonsize.ErrTooLarge) {
		return tooLarge(err.Error())
	} else if err != nil {
		return q.badJSON(err)
	}
	return nil
}

// answerWith returns the handler of an endpoint that generates a reply.
func answerWith(d dialect) func(*request) *refusal {
	return func(q *request) *refusal {
		c, refused := q.converse(d.read)
		if refused == nil {
			refused = q.checkLimits(c)
		}
		if refused != nil {
			return refused
		}
		reply, refused := q.replyTo(c)
		if refused != nil {
			return refused
		}
		q.send(d, c, reply)
		return nil
	}
}

// converse reads the request's conversation, and checks that its model can be had.
func (q *request) converse(read func(*request) (*conversation, *refusal)) (*conversation, *refusal) {
	c, refused := read(q)
	if refused != nil {
		return nil, refused
	}
	if refused := q.checkPredict(); refused != nil {
		return nil, refused
	}
	return c, q.checkModel()
}

func (q *request) writeJSON(status int, body any) {
	q.w.Header()["Content-Type"] = []string{"application/json"}
	q.w.WriteHeader(status)
	_ = plainjson.NewEncoder(q.w).Encode(body) // the stub's own types encode, and nothing can be done for a client that has left
}
