// Package config reads the forge server's configuration and its secrets.
package config

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/forgeserver/linear"
	"github.com/forgerig/forgerig/internal/yamldoc"
)

// minToken keeps a token that could be guessed from guarding real credentials.
const minToken = 16

// Config is all that the server needs.
type Config struct {
	// Records is the path of the journal.
	Records string
	Callers []Caller
	// GitHub and Linear are nil unless some caller may use them.
	GitHub *forge.Config
	Linear *linear.Credentials
}

type document struct {
	Version    int      `yaml:"version"`
	GitHubHost string   `yaml:"github_host"`
	Secrets    string   `yaml:"secrets"`
	Records    string   `yaml:"records"`
	Callers    []Caller `yaml:"callers"`
}

// Load reads a configuration file, and the secrets that it names. It reads nothing from the environment.
func Load(path string) (*Config, error) {
	source, err := yamldoc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var d document
	doc, err := yamldoc.Decode(source, &d)
	if err != nil {
		return nil, err
	}
	if d.check(doc); doc.Err() != nil {
		return nil, doc.Err()
	}
	secrets, err := readSecrets(beside(path, d.Secrets))
	if err != nil {
		return nil, err
	}
	if d.findTokens(doc, secrets); doc.Err() != nil {
		return nil, doc.Err()
	}
	config := &Config{Records: beside(path, cmp.Or(d.Records, "forge-records.jsonl")), Callers: d.Callers}
	if d.grants(IsGitHub) {
		config.GitHub, err = secrets.github(apiURL(d.GitHubHost))
	}
	if err == nil && d.grants(func(place string) bool { return !IsGitHub(place) }) {
		config.Linear, err = secrets.linear()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", secrets.path, err)
	}
	return config, nil
}

// beside resolves a path that a file names.
func beside(file, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

func apiURL(host string) string {
	if host = strings.ToLower(host); host == "" || host == "github.com" || host == "api.github.com" {
		return forge.DefaultAPIURL
	}
	return "https://" + host + "/api/v3"
}

func (d *document) check(doc *yamldoc.Doc) {
	if d.Version != 1 {
		doc.Errorf(&d.Version, "version must be 1")
	}
	if u, err := url.Parse("https://" + d.GitHubHost); err != nil || u.Host != d.GitHubHost {
		doc.Errorf(&d.GitHubHost, "github_host %q must be a host alone, such as github.com or ghe.example:8443", d.GitHubHost)
	}
	if d.Secrets == "" {
		doc.Errorf(&d.Secrets, "secrets must name a dotenv file")
	}
	if len(d.Callers) == 0 {
		doc.Errorf(&d.Callers, "callers must name at least one caller")
	}
	for i := range d.Callers {
		d.Callers[i].check(doc)
	}
}

func (c *Caller) check(doc *yamldoc.Doc) {
	// These go into a stamp, where two dashes could end the comment.
	word := regexp.MustCompile(`^[A-Za-z0-9]([-_.]?[A-Za-z0-9]){0,38}$`)
	const rule = "must be a short name of letters and digits, with single dashes, dots or underscores between them"
	if !word.MatchString(c.Name) {
		doc.Errorf(c, "the caller %q %s", c.Name, rule)
	}
	if !word.MatchString(c.Owner) {
		doc.Errorf(&c.Owner, "owner %s", rule)
	}
	if !regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`).MatchString(c.TokenSecret) {
		doc.Errorf(&c.TokenSecret, "token_secret must be the name of a secret, such as TRIAGE_TOKEN, and not its value")
	}
	if len(c.Read)+len(c.Write) == 0 {
		doc.Errorf(c, "the caller %s may touch nothing: give it read or write", c.Name)
	}
	for _, grants := range [][]string{c.Read, c.Write} {
		for i, grant := range grants {
			// A team's key must be in capitals, or a repository without its owner would pass for one.
			if place, err := Canonical(strings.Replace(grant, "/*", "/any", 1)); err != nil || !IsGitHub(place) && place != grant ||
				strings.Contains(grant, "*") && !strings.HasSuffix(grant, "/*") {
				doc.Errorf(&grants[i], "%q is not OWNER/NAME, OWNER/* or a Linear team's key in capitals", grant)
			}
		}
	}
}

func (d *document) findTokens(doc *yamldoc.Doc, s secrets) {
	holders := map[string]string{}
	for i := range d.Callers {
		c := &d.Callers[i]
		switch c.Token = s.values[c.TokenSecret]; {
		case c.Token == "":
			doc.Errorf(&c.TokenSecret, "%s does not set %s", s.path, c.TokenSecret)
		case len(c.Token) < minToken:
			doc.Errorf(&c.TokenSecret, "%s must have at least %d characters", c.TokenSecret, minToken)
		case holders[c.Token] != "":
			doc.Errorf(&c.TokenSecret, "%s has the same token as %s, so they could not be told apart", c.Name, holders[c.Token])
		}
		holders[c.Token] = c.Name
	}
}

func (d *document) grants(on func(place string) bool) bool {
	return slices.ContainsFunc(d.Callers, func(c Caller) bool { return slices.ContainsFunc(c.Grants(false), on) })
}
