package script

import (
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/evidence/report"
)

// Case returns the result as a report holds it.
func (r *Result) Case() report.Case {
	c := report.Case{
		Name: r.Name, Status: report.Status(r.Status), Message: r.Message, Backend: r.Backend, Fallback: r.Fallback,
		File: r.File, Line: r.Line, Script: r.Script, Ledger: r.Ledger,
	}
	if c.Status.Failing() {
		c.Log = r.Log // which others have only under -v
	}
	for _, finding := range r.Findings {
		c.Findings = append(c.Findings, report.Finding{Rule: finding.Check, Message: finding.Message, Seq: finding.Seq, Fault: finding.Fault})
	}
	for _, miss := range r.Misses {
		c.NearMisses = append(c.NearMisses, report.NearMiss{Seq: miss.Seq, Differs: strings.Join(miss.Differences, "\n")})
	}
	// The path that the file was given by may hold the name of the machine's folders.
	if at := strings.LastIndex(r.File, "."); at >= 0 && strings.EqualFold(r.File[at:], extension) {
		c.File = r.Name + r.File[at:]
		c.Message = strings.ReplaceAll(c.Message, r.File, c.File)
	}
	c.Stabilise()
	return c
}

// record runs in the child, so that only what the report keeps of a large ledger has to travel.
func (s *Session) record() {
	c := s.result.Case()
	c.Record(s.Rig.Ledger())
	s.result.Ledger = c.Ledger
}

// Names returns the scenarios' names.
func Names(scenarios []Scenario) []string {
	names := make([]string, len(scenarios))
	for i, scenario := range scenarios {
		names[i] = scenario.Name
	}
	return names
}

// InShard returns the scenarios that are the shard's to run: all of them, if it is nil.
func InShard(shard *report.Shard, scenarios []Scenario) []Scenario {
	holds := shard.Deal(Names(scenarios))
	return slices.DeleteFunc(slices.Clone(scenarios), func(s Scenario) bool { return !holds[s.Name] })
}
