package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/internal/forge"
)

// Caller is an agent that may use the server.
type Caller struct {
	Name string `yaml:",key"`
	// Owner is who answers for what the agent writes.
	Owner       string `yaml:"owner"`
	TokenSecret string `yaml:"token_secret"`
	// Read and Write list repositories, OWNER/* and Linear teams. Writing includes reading.
	Read  []string `yaml:"read"`
	Write []string `yaml:"write"`
	// Token is the value of TokenSecret.
	Token string
}

// Grants lists where the caller may write, or else where it may read.
func (c *Caller) Grants(write bool) []string {
	if write {
		return c.Write
	}
	return slices.Concat(c.Read, c.Write)
}

// May reports whether the caller may read, or write, a place in its Canonical form.
func (c *Caller) May(write bool, place string) bool {
	owner, _, _ := strings.Cut(place, "/")
	return slices.ContainsFunc(c.Grants(write), func(grant string) bool {
		return strings.EqualFold(grant, place) || IsGitHub(place) && strings.EqualFold(grant, owner+"/*")
	})
}

// IsGitHub tells a repository from a Linear team.
func IsGitHub(place string) bool { return strings.Contains(place, "/") }

var teamKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9]{1,20}$`) })

// Canonical returns the one spelling of a repository, in lower case, or of a Linear team's key, in capitals.
func Canonical(place string) (string, error) {
	if teamKey().MatchString(place) {
		return strings.ToUpper(place), nil
	}
	if _, err := forge.ParseRepo(place); err != nil {
		return "", fmt.Errorf("repo %.100q is neither OWNER/NAME nor the key of a Linear team", place)
	}
	return strings.ToLower(place), nil
}
