package rest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// call is one request to a handler. The handler runs inside the forge's lock, after the caller was
// authenticated, the repository in the path was found, and the request passed the contract.
type call struct {
	View
	request *http.Request
	// repo is the repository that the path names, if it names one.
	repo  *forge.Repo
	match contract.Match
	query url.Values
	// body is JSON that fits the contract, or empty.
	body       []byte
	violations []string
	bodyErr    error
	// op is nil for an operation that is not modelled.
	op    *operation
	reply reply
}

// reply is a handler's answer.
type reply struct {
	status      int
	contentType string
	link        string
	location    string
	body        []byte
	// volatile keeps an answer that depends on more than the state and the time from being reused.
	volatile bool
	etag     string
	modified time.Time
	// needs and hint are for the ledger.
	needs forge.Need
	hint  string
}

// note tells the ledger of something in a successful answer that clients often misread.
func (c *call) note(format string, args ...any) {
	if c.reply.hint != "" {
		c.reply.hint += "; "
	}
	c.reply.hint += fmt.Sprintf(format, args...)
}

// param returns a decoded parameter of the path.
func (c *call) param(name string) string { return c.match.Param(name) }

// id returns a parameter of the path that the contract says is an integer.
func (c *call) id(name string) int64 {
	id, _ := strconv.ParseInt(c.param(name), 10, 64) // routing has checked it
	return id
}

// number is id for the number of an issue, a pull request or a milestone.
func (c *call) number(name string) int { return int(c.id(name)) }

// arg returns a parameter of the query, or the contract's default for it.
func (c *call) arg(name string) string {
	if value := c.query.Get(name); value != "" {
		return value
	}
	return c.match.Op.Default(name)
}

// timeArg returns a parameter of the query that the contract says is a time, or the zero time.
func (c *call) timeArg(name string) time.Time {
	parsed, _ := contract.ParseTime(c.arg(name)) // validation has checked it
	return parsed
}

// decode reads the body into a struct, and leaves it alone if there is no body.
func (c *call) decode(into any) error {
	if len(c.body) == 0 {
		return nil
	}
	if err := json.Unmarshal(c.body, into); err != nil {
		return forge.InvalidRequest("schema", "The body does not have the expected shape.").Because("%v", err)
	}
	return nil
}

// refuseUnmodelled refuses a body that asks for something under one of the dotted keys, since
// passing over it would be an invented success.
func (c *call) refuseUnmodelled(keys ...string) error {
	for _, key := range keys {
		if value := gjson.GetBytes(c.body, key); value.Type != gjson.Null && value.Type != gjson.False && value.Raw != "[]" && value.Raw != `""` {
			return forge.Unmodelled("the key %s of %s", key, c.match.Op.ID)
		}
	}
	return nil
}

// media returns the format that the Accept header asks for, such as "diff", "patch", "raw", "sha",
// "object" or "html", or "" for plain JSON.
func (c *call) media() string {
	for accepted := range strings.SplitSeq(c.request.Header.Get("Accept"), ",") {
		accepted, _, _ = strings.Cut(strings.TrimSpace(accepted), ";")
		name, ok := strings.CutPrefix(accepted, "application/vnd.github")
		name = strings.TrimSuffix(name, "+json")
		if name = name[strings.LastIndexAny(name, ".-")+1:]; ok && name != "" && name != "v3" && name != "json" && name != "preview" {
			return name
		}
	}
	return ""
}

func (c *call) ok(value any) error      { return c.json(http.StatusOK, value) }
func (c *call) created(value any) error { return c.json(http.StatusCreated, value) }

// dated answers with one thing, and says when it last changed.
func (c *call) dated(modified time.Time, value any) error {
	c.reply.modified = modified
	return c.ok(value)
}

// createdAt also gives the address of what was created.
func (c *call) createdAt(location string, value any) error {
	c.reply.location = location
	return c.created(value)
}

// check answers a question as GitHub does: 204 for yes, and 404 for no.
func (c *call) check(yes bool) error {
	if !yes {
		return forge.NotFound("that is GitHub's way to answer no")
	}
	return c.noContent()
}

func (c *call) noContent() error {
	c.reply.status = http.StatusNoContent
	return nil
}

// done answers 204 unless the operation failed.
func (c *call) done(err error) error {
	c.reply.status = http.StatusNoContent
	return err
}

func (c *call) json(status int, value any) (err error) {
	c.reply.status, c.reply.contentType = status, httpkit.JSONType
	c.reply.body, err = plainjson.Marshal(value)
	return err
}

// raw answers 200 with bytes that the handler will not change.
func (c *call) raw(contentType string, body []byte) error {
	c.reply.status, c.reply.contentType, c.reply.body = http.StatusOK, contentType, body
	return nil
}

func (c *call) redirect(status int, location string) error {
	c.reply.status, c.reply.location = status, location
	return nil
}
