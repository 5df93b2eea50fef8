package forge

import (
	"maps"
	"slices"
	"strings"
)

// Need is a requirement on an App's permissions, written as in X-Accepted-GitHub-Permissions:
// semicolons part alternatives, and commas join what is needed together.
type Need string

// The needs of most operations.
const (
	NeedMetadata      Need = "metadata=read"
	NeedAdminRead     Need = "administration=read"
	NeedAdminWrite    Need = "administration=write"
	NeedChecksRead    Need = "checks=read"
	NeedChecksWrite   Need = "checks=write"
	NeedContentsRead  Need = "contents=read"
	NeedContentsWrite Need = "contents=write"
	NeedIssuesRead    Need = "issues=read"
	NeedIssuesWrite   Need = "issues=write"
	NeedMembersRead   Need = "members=read"
	NeedMembersWrite  Need = "members=write"
	NeedPullsRead     Need = "pull_requests=read"
	NeedPullsWrite    Need = "pull_requests=write"
	NeedStatusesRead  Need = "statuses=read"
	NeedStatusesWrite Need = "statuses=write"
	NeedWorkflows     Need = "workflows=write"
	// NeedTrackerRead and NeedTrackerWrite are for what issues and pull requests share.
	NeedTrackerRead  Need = "issues=read; pull_requests=read"
	NeedTrackerWrite Need = "issues=write; pull_requests=write"
)

// Permissions maps the name of an App permission to read, write or admin.
type Permissions map[string]string

func rank(level string) int { return slices.Index([]string{"read", "write", "admin"}, level) }

// Allow reports whether the permissions meet one of the need's alternatives.
func (p Permissions) Allow(need Need) bool {
	for alternative := range strings.SplitSeq(string(need), "; ") {
		if p.hasAll(alternative) {
			return true
		}
	}
	return false
}

func (p Permissions) hasAll(alternative string) bool {
	for item := range strings.SplitSeq(alternative, ",") {
		if name, level, _ := strings.Cut(item, "="); rank(p[name]) < rank(level) {
			return false
		}
	}
	return true
}

// Include reports whether p grants all that other does.
func (p Permissions) Include(other Permissions) bool {
	for name, level := range other {
		if rank(p[name]) < rank(level) {
			return false
		}
	}
	return true
}

// with returns p and what one alternative of a need asks for.
func (p Permissions) with(alternative string) Permissions {
	sum := maps.Clone(p)
	for item := range strings.SplitSeq(alternative, ",") {
		if name, level, _ := strings.Cut(item, "="); rank(sum[name]) < rank(level) {
			sum[name] = level
		}
	}
	return sum
}

func (p Permissions) String() string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		items = append(items, name+"="+p[name])
	}
	return strings.Join(items, ",")
}

func (n Need) onlyReads() bool { return !strings.Contains(string(n), "=write") }

// implies reports whether whatever meets n meets other, in the cases that take no parsing.
func (n Need) implies(other Need) bool {
	name, level, _ := strings.Cut(string(n), "=")
	if rank(level) < 0 {
		return n == other
	}
	return Permissions{name: level}.Allow(other)
}

// allOf returns the least that meets each of the needs.
func allOf(needs []Need) Need {
	for _, need := range needs {
		if !slices.ContainsFunc(needs, func(other Need) bool { return !need.implies(other) }) {
			return need
		}
	}
	ways := []Permissions{{}}
	for _, need := range needs {
		var next []Permissions
		for _, way := range ways {
			for alternative := range strings.SplitSeq(string(need), "; ") {
				if sum := way.with(alternative); !slices.ContainsFunc(next, sum.Include) {
					next = append(slices.DeleteFunc(next, func(p Permissions) bool { return p.Include(sum) }), sum)
				}
			}
		}
		ways = next
	}
	var alternatives []string
	for _, way := range ways {
		alternatives = append(alternatives, way.String())
	}
	return Need(strings.Join(alternatives, "; "))
}
