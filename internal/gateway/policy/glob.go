package policy

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// glob matches whole strings. It is compiled on first use, as most rules of a policy never are.
type glob func(text string) bool

// newGlob takes a pattern that has been checked. A single star stops at the separator, if there is one.
func newGlob(pattern string, separator rune, anyCase bool) glob {
	if !strings.ContainsAny(pattern, `*?[{\`) {
		return func(text string) bool { return text == pattern || anyCase && strings.EqualFold(text, pattern) }
	}
	compiled := sync.OnceValue(func() *regexp.Regexp {
		expression, _ := translate(pattern, separator)
		if anyCase {
			expression = "(?i)" + expression
		}
		return regexp.MustCompile(expression)
	})
	return func(text string) bool { return compiled().MatchString(text) }
}

// translate turns a glob into a regular expression. Glob libraries for file paths do not fit:
// here ** spans separators wherever it stands, and the separator may be a dot or nothing.
func translate(pattern string, separator rune) (string, error) {
	one := "."
	if separator != 0 {
		one = "[^" + string(separator) + "]"
	}
	var out strings.Builder
	depth := 0
	for _, token := range globToken.FindAllString(pattern, -1) {
		switch {
		case strings.HasPrefix(token, "**"):
			out.WriteString(".*")
		case token == "*":
			out.WriteString(one + "*")
		case token == "?":
			out.WriteString(one)
		case token == "{":
			depth++
			out.WriteString("(?:")
		case token == "," && depth > 0:
			out.WriteString("|")
		case token == "}" && depth > 0:
			depth--
			out.WriteString(")")
		case token == "[" || token == `\`:
			return "", fmt.Errorf("the glob %q has an unfinished %s; write \\%[2]s for the character itself", pattern, token)
		case token[0] == '[':
			set, negated := strings.CutPrefix(token[1:len(token)-1], "!")
			out.WriteString("[")
			if negated {
				out.WriteString("^")
			}
			out.WriteString(regexp.QuoteMeta(set) + "]")
		default:
			out.WriteString(regexp.QuoteMeta(strings.TrimPrefix(token, `\`)))
		}
	}
	expression := `(?s)\A(?:` + out.String() + `)\z`
	if _, err := syntax.Parse(expression, syntax.Perl); err != nil {
		return "", fmt.Errorf("the glob %q has an unclosed brace or a bad range", pattern)
	}
	return expression, nil
}

var globToken = regexp.MustCompile(`(?s)\*+|\\.|\[!?[^\]!][^\]]*\]|.`)
