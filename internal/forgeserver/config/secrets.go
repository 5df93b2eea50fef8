package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/forgerig/forgerig/internal/dotenv"
	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/forgeserver/linear"
)

type secrets struct {
	path   string
	values map[string]string
}

func readSecrets(path string) (secrets, error) {
	values, err := dotenv.Read(path)
	return secrets{path, values}, err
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
