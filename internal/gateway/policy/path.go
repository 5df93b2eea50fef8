package policy

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// MaxPathBytes is the longest path that a request may have.
const MaxPathBytes = 4096

// Path is a request's path in the one spelling that is both matched and forwarded.
type Path struct {
	// Escaped goes on the wire.
	Escaped string
	// Decoded is what a server makes of it.
	Decoded string
}

// Canonical reads a path as it was sent. It decodes needless escapes, drops ;parameters, resolves
// dot segments and collapses slashes. An encoded slash stays; the endpoint decides on that.
func Canonical(raw string) (Path, error) {
	if len(raw) > MaxPathBytes {
		return Path{}, fmt.Errorf("the path is over the limit of %d bytes", MaxPathBytes)
	}
	if !strings.HasPrefix(raw, "/") {
		return Path{}, errors.New("the path does not start with a slash")
	}
	normal, err := normalEscapes(raw)
	if err != nil {
		return Path{}, err
	}
	escaped, err := resolveSegments(normal)
	if err != nil {
		return Path{}, err
	}
	decoded, _ := url.PathUnescape(escaped) // every escape has been checked
	if slashed := strings.ReplaceAll(decoded, `\`, "/"); path.Clean(slashed) != slashed && path.Clean(slashed)+"/" != slashed || slashed == "//" {
		return Path{}, errors.New("an encoded slash hides a dot segment or an empty one")
	}
	if len(escaped) > MaxPathBytes {
		return Path{}, fmt.Errorf("the path is over the limit of %d bytes", MaxPathBytes)
	}
	return Path{Escaped: escaped, Decoded: decoded}, nil
}

func normalEscapes(raw string) (string, error) {
	var out strings.Builder
	for i := 0; i < len(raw); i++ {
		c, escaped := raw[i], raw[i] == '%'
		if escaped {
			digits := raw[i+1 : min(i+3, len(raw))]
			n, err := strconv.ParseUint(digits, 16, 8)
			if err != nil || len(digits) < 2 {
				return "", errors.New("the path has a bad percent escape")
			}
			c, i = byte(n), i+2
		}
		switch {
		case c < ' ' || c == 0x7f:
			return "", errors.New("the path has a control character")
		case !escaped && (c > 0x7f || strings.IndexByte(` #?\`, c) >= 0):
			return "", fmt.Errorf("the path has the byte %#02x, which must be percent-encoded", c)
		case isUnreserved(c) || !escaped && strings.IndexByte("/!$&'()*+,;=:@[]", c) >= 0:
			out.WriteByte(c)
		default:
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String(), nil
}

func isUnreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
}

func resolveSegments(normal string) (string, error) {
	var kept []string
	trailingSlash := false
	for segment := range strings.SplitSeq(normal[1:], "/") {
		segment, _, _ = strings.Cut(segment, ";")
		trailingSlash = segment == "" || segment == "." || segment == ".."
		switch {
		case segment == ".." && len(kept) == 0:
			return "", errors.New("the path climbs above the root")
		case segment == "..":
			kept = kept[:len(kept)-1]
		case !trailingSlash:
			kept = append(kept, segment)
		}
	}
	if trailingSlash {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/"), nil
}

func (p Path) hasEncodedSlash() bool {
	return strings.Contains(p.Escaped, "%2F") || strings.Contains(p.Escaped, "%5C")
}

// pathGlob matches paths in two ways. Permission takes an exact match. A restriction applies to
// anything that a server might take for the same path.
type pathGlob struct{ exact, loose glob }

func newPathGlob(pattern string) pathGlob {
	return pathGlob{newGlob(pattern, '/', false), newGlob(withRoot(strings.TrimSuffix(pattern, "/")), '/', true)}
}

// withRoot makes /x/** match /x as well.
func withRoot(pattern string) string {
	if root, ok := strings.CutSuffix(pattern, "/**"); ok && !strings.HasSuffix(root, `\`) {
		return root + "{,/**}"
	}
	return pattern
}

func (g pathGlob) matches(p Path) bool { return g.exact(p.Escaped) || g.exact(p.Decoded) }

func (g pathGlob) resembles(p Path) bool {
	return g.matches(p) || slices.ContainsFunc([]string{p.Escaped, strings.ReplaceAll(p.Decoded, `\`, "/")}, func(text string) bool {
		return g.loose(strings.TrimSuffix(text, "/"))
	})
}

// Scope is a host, its ports and a part of its paths.
type Scope struct {
	host  glob
	ports []int
	path  pathGlob
}

// NewScope takes globs for the host and the path. An empty path stands for all, and /x/** includes /x.
func NewScope(host string, ports []int, path string) (Scope, error) {
	if path == "" {
		path = "**"
	}
	_, err := translate(path, '/')
	return Scope{newGlob(host, '.', true), ports, newPathGlob(withRoot(path))}, errors.Join(err, CheckHost(host))
}

func (s Scope) connects(host string, port int) bool {
	return slices.Contains(s.ports, port) && s.host(host)
}

// Contains reports whether a request is within the scope.
func (s Scope) Contains(r *Request) bool { return s.connects(r.Host, r.Port) && s.path.matches(r.Path) }
