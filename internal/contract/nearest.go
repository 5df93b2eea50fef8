package contract

import (
	"math"
	"path"
	"strings"

	"github.com/forgerig/forgerig/internal/suggest"
)

// maxCompared is the most segments of a path that Nearest looks at.
const maxCompared = 12

// Nearest returns the method and template of the operation that a wrong path most likely meant.
// The method may be empty, and the path may hold stars.
func Nearest(method, wrong string) string {
	segments := strings.Split(strings.Trim(wrong, "/"), "/")
	segments = segments[:min(len(segments), maxCompared)]
	var nearest *Operation
	least := math.MaxInt
	for _, op := range Operations() {
		cost := pathDistance(segments, strings.Split(op.Path[1:], "/"))
		if method != "" && op.Method != method {
			cost++
		}
		if cost < least {
			least, nearest = cost, op
		}
	}
	return nearest.Method + " " + nearest.Template()
}

// pathDistance is an edit distance over segments.
func pathDistance(segments, template []string) int {
	const gap = 8
	row := make([]int, len(template)+1)
	for j := range row {
		row[j] = j * gap
	}
	for i, segment := range segments {
		diagonal := row[0]
		row[0] = (i + 1) * gap
		for j, pattern := range template {
			diagonal, row[j+1] = row[j+1], min(diagonal+segmentDistance(segment, pattern), row[j]+gap, row[j+1]+gap)
		}
	}
	return row[len(template)]
}

func segmentDistance(segment, pattern string) int {
	switch {
	case strings.HasSuffix(pattern, ":int}") && !segmentCanMatch(segment, pattern):
		return 6
	case strings.HasSuffix(pattern, ":int}") || segment == pattern:
		return 0
	case strings.HasPrefix(pattern, "{") || segment == "*":
		return 2
	}
	return min(2*suggest.Distance(segment[:min(len(segment), 32)], pattern)-1, 12)
}

// CanMatch reports whether some path fits both a glob and a template. In the glob, * stays
// within a segment and ** stands for any number of them.
func CanMatch(glob, template string) bool {
	if !strings.HasPrefix(glob, "/") {
		glob = "/" + glob
	}
	if rest, ok := strings.CutPrefix(template, repoPrefix); ok && strings.HasPrefix(glob, "/repositories/") {
		template = repoByPrefix + rest
	}
	patterns := strings.Split(template[1:], "/")
	// reached[j] says that the glob so far can cover the first j patterns.
	reached := make([]bool, len(patterns)+1)
	reached[0] = true
	for segment := range strings.SplitSeq(glob[1:], "/") {
		next := make([]bool, len(reached))
		for j := range reached {
			if segment == "**" {
				next[j] = reached[j] || j > 0 && next[j-1]
			} else if j > 0 {
				// A parameter of several segments can go on taking them.
				entered := reached[j-1] || reached[j] && strings.HasSuffix(patterns[j-1], "...}")
				next[j] = entered && segmentCanMatch(segment, patterns[j-1])
			}
		}
		reached = next
	}
	return reached[len(patterns)]
}

func segmentCanMatch(segment, pattern string) bool {
	switch {
	case strings.HasSuffix(pattern, ":int}"):
		return isInteger(strings.ReplaceAll(segment, "*", "0"))
	case strings.HasPrefix(pattern, "{"):
		return segment != "" || strings.HasSuffix(pattern, "...}")
	}
	matched, _ := path.Match(segment, pattern) // a malformed glob matches no literal
	return matched
}
