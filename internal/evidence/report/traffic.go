package report

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/ledger"
)

// maxEndpoints bounds a summary. Past it, paths of one kind are counted together.
const maxEndpoints = 500

// CommitID matches a full commit id.
var CommitID = regexp.MustCompile(`\b[0-9a-f]{40}\b`)

// Traffic sums up every request of the program under test, for comparison with another run.
type Traffic struct {
	Endpoints []Endpoint `json:"endpoints,omitempty"`
	// Needs holds each distinct ledger.Note.Needs.
	Needs []string `json:"needs,omitempty"`
	// Minted holds the permissions of the installation tokens that were made, as in contents=write.
	Minted []string `json:"minted,omitempty"`
}

// Endpoint is a kind of request, and how often it was made.
type Endpoint struct {
	Target
	Calls int `json:"calls"`
}

// Target identifies a kind of request. In Path, a star stands for a number or a commit id.
type Target struct {
	Service string `json:"service"`
	Host    string `json:"host"`
	Method  string `json:"method"`
	Path    string `json:"path"`
	// Op is set where the path does not tell requests apart, as in GraphQL.
	Op    string `json:"op,omitempty"`
	Write bool   `json:"write,omitempty"`
}

func (t Target) String() string {
	where := t.Path
	if t.Service == ledger.Stray || t.Service == ledger.Gateway {
		where = t.Host + where
	}
	return strings.TrimSpace(strings.Join([]string{t.Service, t.Method, where, t.Op}, " "))
}

func summarise(l *ledger.Ledger) Traffic {
	calls, needs, minted := map[Target]int{}, map[string]bool{}, map[string]bool{}
	for e := range l.Heads() {
		if e.Origin != "" {
			continue
		}
		target := targetOf(&e)
		if calls[target] == 0 && len(calls) >= maxEndpoints {
			target.Path, target.Op = "/**", e.Op
		}
		calls[target]++
		if e.Needs != "" {
			needs[e.Needs] = true
		}
		if e.Service == ledger.GitHub && strings.HasSuffix(e.Path, "/access_tokens") {
			for name, level := range gjson.GetBytes(l.Get(e.Seq).Response, "permissions").Map() {
				minted[name+"="+level.Str] = true
			}
		}
	}
	traffic := Traffic{Needs: slices.Sorted(maps.Keys(needs)), Minted: slices.Sorted(maps.Keys(minted))}
	for target, n := range calls {
		traffic.Endpoints = append(traffic.Endpoints, Endpoint{target, n})
	}
	slices.SortFunc(traffic.Endpoints, func(a, b Endpoint) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.Host, b.Host), cmp.Compare(a.kind(), b.kind()))
	})
	return traffic
}

func (t Target) kind() string {
	if t.Write {
		return "write"
	}
	return "read"
}

func targetOf(e *ledger.Entry) Target {
	segments := strings.Split(CommitID.ReplaceAllString(Clip(e.Path, maxField), "*"), "/")
	for i, segment := range segments {
		if segment != "" && strings.Trim(segment, "0123456789") == "" {
			segments[i] = "*"
		}
	}
	target := Target{Service: e.Service, Host: e.Host, Method: e.Method, Path: strings.Join(segments, "/"), Write: e.Write}
	if strings.Contains(e.Host, ":") {
		target.Host = ledger.Stable(e.Host)
	}
	if strings.HasSuffix(e.Path, "/graphql") || e.Service == ledger.Webhook {
		target.Op = e.Op
	}
	return target
}
