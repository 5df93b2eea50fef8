package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/joho/godotenv"

	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/forgeserver/linear"
	"github.com/forgerig/forgerig/internal/textfile"
)

const (
	maxSecretsFile = 1 << 20
	// maxValueLines has room for any private key.
	maxValueLines = 200
)

type secrets struct {
	path   string
	values map[string]string
}

func readSecrets(path string) (secrets, error) {
	text, err := textfile.Read(path, maxSecretsFile)
	if err != nil {
		return secrets{}, err
	}
	values, err := parseDotenv(string(text))
	if err != nil {
		return secrets{}, fmt.Errorf("%s:%w", path, err)
	}
	return secrets{path, values}, nil
}

// parseDotenv hands godotenv one entry at a time, because its errors have no line and quote the secrets.
func parseDotenv(text string) (map[string]string, error) {
	// godotenv would take a $ in a secret for a variable, and silently drop the rest of the word.
	const dollar = "\x00"
	lines := strings.SplitAfter(strings.NewReplacer("$", dollar, "\r", "\n").Replace(text), "\n")
	values := map[string]string{}
	for at := 0; at < len(lines); {
		entry, length := firstEntry(lines[at:])
		if _, unnamed := entry[""]; length == 0 || unnamed {
			return nil, fmt.Errorf("%d: the line is not NAME=VALUE, or its quote is not closed", at+1)
		}
		for name, value := range entry {
			if _, twice := values[name]; twice {
				return nil, fmt.Errorf("%d: the name is set on an earlier line too", at+1)
			}
			values[name] = strings.TrimSpace(strings.ReplaceAll(value, dollar, "$"))
		}
		at += length
	}
	return values, nil
}

// firstEntry returns the entry that starts the lines and how many it takes, or zero.
func firstEntry(lines []string) (entry map[string]string, length int) {
	// godotenv panics on a value that is only a comment, as in `NAME= # none`.
	defer func() { _ = recover() }()
	for n := 1; n <= min(len(lines), maxValueLines); n++ {
		if entry, err := godotenv.Unmarshal(strings.Join(lines[:n], "")); err == nil {
			return entry, n
		}
	}
	return nil, 0
}

func (s secrets) github(apiURL string) (*forge.Config, error) {
	config, err := forge.ConfigFromEnv(func(name string) string {
		if name == "GITHUB_APP_PRIVATE_KEY_FILE" && s.values[name] != "" {
			return beside(s.path, s.values[name])
		}
		return s.values[name]
	})
	switch {
	case err != nil:
		return nil, err
	case config.App == nil && config.Token == "":
		return nil, errors.New("a caller may use GitHub, so set GITHUB_APP_CLIENT_ID and GITHUB_APP_PRIVATE_KEY_FILE, or GITHUB_TOKEN")
	case config.APIURL != "" && strings.TrimRight(config.APIURL, "/") != apiURL:
		// Ignoring it would send one forge's credential to another.
		return nil, fmt.Errorf("GITHUB_API_URL is not %s: the forge is chosen by github_host in the configuration", apiURL)
	}
	config.APIURL = apiURL
	return &config, nil
}

func (s secrets) linear() (*linear.Credentials, error) {
	c := &linear.Credentials{ClientID: s.values["LINEAR_CLIENT_ID"], ClientSecret: s.values["LINEAR_CLIENT_SECRET"], APIKey: s.values["LINEAR_API_KEY"]}
	switch {
	case (c.ClientID == "") != (c.ClientSecret == ""):
		return nil, errors.New("set both LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET, or neither")
	case c.ClientID == "" && c.APIKey == "":
		return nil, errors.New("a caller may use Linear, so set LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET, or LINEAR_API_KEY")
	}
	return c, nil
}
