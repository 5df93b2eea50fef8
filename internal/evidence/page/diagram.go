package page

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/ledger"
)

// maxLabel is the length from which an address on an arrow is cut down.
const maxLabel = 64

const (
	agentLane     = "Agent"
	gatewayLane   = "Gateway"
	forgeLane     = "Forge"
	elsewhereLane = "Elsewhere"
	scriptLane    = "Script"
)

var (
	laneOrder    = []string{agentLane, gatewayLane, "Model", forgeLane, "Linear", "Identity", elsewhereLane, scriptLane}
	serviceLanes = map[string]string{
		ledger.Gateway: gatewayLane, ledger.Inference: "Model", ledger.GitHub: forgeLane,
		ledger.Linear: "Linear", ledger.Identity: "Identity",
	}
)

// budget is what is left of the page for requests, and for their bodies.
type budget struct{ requests, bytes int }

// diagram is a sequence diagram: a lane for each party, and an arrow for each request.
type diagram struct {
	Lanes  []string
	Arrows []*arrow
}

type arrow struct {
	report.Request
	From, To string
	// Left is the leftmost lane that the arrow touches, and Span the number of lanes that it crosses.
	Left, Span int
	Backward   bool
	// Gap counts the requests before this one that the report left out.
	Gap      int
	Miss     string
	Findings []report.Finding
}

func draw(c *report.Case, room *budget) *diagram {
	d := &diagram{}
	misses, findings := map[int]string{}, map[int][]report.Finding{}
	for _, miss := range c.NearMisses {
		misses[miss.Seq] = miss.Differs
	}
	for _, finding := range c.Findings {
		findings[finding.Seq] = append(findings[finding.Seq], finding)
	}
	forwarded, used, last := forwarding{}, map[string]bool{agentLane: true}, 0
	for _, r := range c.Ledger.Requests {
		a := &arrow{Request: r, Gap: max(0, r.Seq-last-1), Miss: misses[r.Seq], Findings: findings[r.Seq]}
		a.From, a.To = forwarded.ends(&r)
		used[a.From], used[a.To], last = true, true, r.Seq
		room.requests--
		if room.bytes -= len(r.Header) + len(r.Body) + len(r.ResponseHeader) + len(r.Response); room.bytes < 0 {
			a.Bare = true
		}
		d.Arrows = append(d.Arrows, a)
	}
	d.Lanes = slices.DeleteFunc(slices.Clone(laneOrder), func(lane string) bool { return !used[lane] })
	for _, a := range d.Arrows {
		from, to := slices.Index(d.Lanes, a.From), slices.Index(d.Lanes, a.To)
		a.Left, a.Span, a.Backward = min(from, to), max(from-to, to-from), to < from
	}
	return d
}

// forwarding counts the requests that the gateway let through, and that have not yet been seen to arrive.
type forwarding map[string]int

// ends works out who sent a request to whom. The ledger has one entry at the gateway and another at
// the service, and what pairs them is the method and path, or for a model, whose path is rewritten, the order.
func (f forwarding) ends(r *report.Request) (from, to string) {
	key, to := r.Method+" "+r.Path, cmp.Or(serviceLanes[r.Service], elsewhereLane)
	switch {
	case r.Service == ledger.Webhook:
		return forgeLane, agentLane
	case r.Origin == ledger.OriginScript:
		return scriptLane, to
	case r.Service == ledger.Gateway:
		if r.Host == "inference.local" {
			key = ledger.Inference
		}
		if r.Rule == "" {
			f[key]++
		}
		return agentLane, to
	case r.Origin == ledger.OriginProbe:
		return gatewayLane, to
	case r.Service == ledger.Inference && f[key] == 0:
		key = ledger.Inference
	}
	if f[key] > 0 {
		f[key]--
		return gatewayLane, to
	}
	return agentLane, to
}

// tone is the arrow's class in the style sheet.
func (a *arrow) tone() string {
	switch {
	case len(a.Findings) > 0 || a.Status >= http.StatusBadRequest && a.Fault == "":
		return "bad"
	case a.Miss != "" || a.Fault != "" || a.Status == 0:
		return "warn"
	}
	return "plain"
}

// address is all of the request's address.
func (a *arrow) address() string {
	return strings.TrimSuffix(a.Host+a.Path+"?"+a.Query, "?")
}

// target is the address cut down to fit on an arrow, without the host where the lane says as much.
func (a *arrow) target() string {
	path := report.CommitID.ReplaceAllStringFunc(a.Path, func(id string) string { return id[:7] })
	if segments := strings.Split(path, "/"); len(path) > maxLabel && len(segments) > 4 {
		path = "/" + segments[1] + "/…/" + strings.Join(segments[len(segments)-2:], "/")
	}
	if a.To == gatewayLane || a.To == elsewhereLane || path == "" {
		path = a.Host + path
	}
	if len(path)+len(a.Query) > maxLabel && a.Query != "" {
		return path + "?…"
	}
	return strings.TrimSuffix(path+"?"+a.Query, "?")
}
