package forge

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// Limits on a search.
const (
	// MaxSearchResults is the most results that can be paged through.
	MaxSearchResults   = 1000
	maxSearchText      = 256
	maxSearchOperators = 5
	maxSearchDepth     = 5
)

type issueTest func(*Issue) bool

// search is the state of reading one query.
type search struct {
	forge  *Forge
	caller *Caller
	words  []string
	// in lists where keywords are looked for. Empty means everywhere.
	in              []string
	text, operators int
	err             error
}

// SearchIssues returns the issues and pull requests that the caller may read and a query matches.
// The order is one of SortIssues', or "" for the query's own sort: or else newest first.
func (f *Forge) SearchIssues(c *Caller, query, order string, ascending bool) ([]*Issue, error) {
	s := &search{forge: f, caller: c}
	for _, word := range splitQuery(query) {
		if named, ok := strings.CutPrefix(word, "sort:"); ok {
			order, ascending = strings.TrimSuffix(strings.TrimSuffix(named, "-asc"), "-desc"), strings.HasSuffix(named, "-asc")
		} else if places, ok := strings.CutPrefix(word, "in:"); ok {
			s.in = append(s.in, strings.Split(places, ",")...)
		} else {
			s.words = append(s.words, word)
		}
	}
	matches := s.either(0)
	switch {
	case s.err != nil:
		return nil, s.err
	case len(s.words) > 0:
		return nil, errSearch("The search query contains invalid syntax.")
	case s.text > maxSearchText:
		return nil, errSearch("The search is longer than 256 characters.")
	case s.operators > maxSearchOperators:
		return nil, errSearch("More than five AND / OR / NOT operators were used.")
	}
	var found []*Issue
	for _, repo := range f.Repos {
		found = append(found, lists.Where(repo.Issues, func(i *Issue) bool { return c.Reads(i) && matches(i) })...)
	}
	for _, issue := range found {
		c.Used(issue)
	}
	if SortIssues(found, order); !ascending {
		slices.Reverse(found)
	}
	return found, nil
}

func errSearch(message string) *Error {
	return Invalid("search-invalid", FieldError{Resource: "Search", Field: "q", Code: "invalid", Message: message})
}

// splitQuery returns words and parentheses. Quotes keep a word together, and stay in it.
func splitQuery(query string) (words []string) {
	var word strings.Builder
	quoted, inner := false, 0
	end := func() {
		if inner = 0; word.Len() > 0 {
			words = append(words, word.String())
			word.Reset()
		}
	}
	for _, r := range query {
		switch {
		case !quoted && unicode.IsSpace(r):
			end()
		case !quoted && (r == '(' && word.Len() == 0 || r == ')' && inner == 0):
			end()
			words = append(words, string(r))
		default:
			// A parenthesis inside a word, as in fix(cart), is part of it.
			inner += strings.Count(string(r), "(") - strings.Count(string(r), ")")
			quoted = quoted != (r == '"')
			word.WriteRune(r)
		}
	}
	end()
	return words
}

func (s *search) take(word string) bool {
	if len(s.words) == 0 || s.words[0] != word {
		return false
	}
	if s.words = s.words[1:]; word != "(" && word != ")" {
		s.operators++
	}
	return true
}

func anyOf(tests []issueTest) issueTest {
	return func(i *Issue) bool { return slices.ContainsFunc(tests, func(test issueTest) bool { return test(i) }) }
}

func not(test issueTest) issueTest { return func(i *Issue) bool { return !test(i) } }

// either reads groups that are joined by OR.
func (s *search) either(depth int) issueTest {
	tests := []issueTest{s.all(depth)}
	for s.take("OR") {
		tests = append(tests, s.all(depth))
	}
	return anyOf(tests)
}

// all reads terms that must all hold, except that several places, or several authors, are alternatives.
func (s *search) all(depth int) issueTest {
	var failures []issueTest
	alternatives := map[string][]issueTest{}
	for len(s.words) > 0 && s.words[0] != ")" && s.words[0] != "OR" && s.err == nil {
		if s.take("AND") {
			continue
		}
		key, _, _ := strings.Cut(s.words[0], ":")
		if group := map[string]string{"repo": "place", "user": "place", "org": "place", "author": "author"}[key]; group != "" {
			alternatives[group] = append(alternatives[group], s.term(depth))
		} else {
			failures = append(failures, not(s.term(depth)))
		}
	}
	for _, tests := range alternatives {
		failures = append(failures, not(anyOf(tests)))
	}
	return not(anyOf(failures))
}

func (s *search) term(depth int) issueTest {
	switch {
	case len(s.words) == 0 || depth > maxSearchDepth:
		return s.fail(errSearch("The search query contains invalid syntax."))
	case s.take("NOT"):
		return not(s.term(depth + 1))
	case s.take("("):
		test := s.either(depth + 1)
		s.take(")")
		return test
	}
	word := s.words[0]
	s.words = s.words[1:]
	word, negated := strings.CutPrefix(word, "-")
	var test issueTest
	if key, value, ok := strings.Cut(word, ":"); ok && value != "" {
		test = s.qualifier(strings.ToLower(key), value)
	}
	if test == nil {
		test = s.keyword(word)
	}
	if negated {
		return not(test)
	}
	return test
}

func (s *search) fail(err error) issueTest {
	if s.err == nil {
		s.err = err
	}
	return anyOf(nil)
}

// searchWords puts text as the index has it: words in lower case, each between spaces.
func searchWords(text string) string {
	return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isWordRune(r) }), " ") + " "
}

// keyword matches whole words, whatever the punctuation between them. A bare number also finds that issue.
func (s *search) keyword(word string) issueTest {
	s.text += len([]rune(word))
	phrase := searchWords(word)
	in := func(place, text string) bool {
		return (s.in == nil || slices.Contains(s.in, place)) && strings.Contains(searchWords(text), phrase)
	}
	return func(i *Issue) bool {
		return isBlank(phrase) || in("title", i.Title) || in("body", i.Body) || in("number", strconv.Itoa(i.Number)) ||
			slices.ContainsFunc(i.Comments, func(c *Comment) bool { return in("comments", c.Body) }) ||
			len(word) >= 7 && i.Pull != nil && i.Pull.hasCommitLike(word)
	}
}

func (p *Pull) hasCommitLike(prefix string) bool {
	return strings.HasPrefix(p.MergeCommit, prefix) || slices.ContainsFunc(p.Commits, func(c *gitstore.Commit) bool { return strings.HasPrefix(c.ID, prefix) })
}
