package forge

import (
	"bytes"
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"github.com/forgerig/forgerig/internal/textfile"
)

// App is a GitHub App's identity.
type App struct {
	// ID is the App's client id, or its numeric id.
	ID  string
	Key *rsa.PrivateKey
	// InstallationID is looked up by repository when it is zero.
	InstallationID int64
}

// ConfigFromEnv reads the forge's address and the credentials from the GITHUB_* variables.
func ConfigFromEnv(getenv func(string) string) (Config, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	app, err := appFromEnv(get)
	return Config{APIURL: get("GITHUB_API_URL"), App: app, Token: cmp.Or(get("GITHUB_TOKEN"), get("GH_TOKEN"))}, err
}

// appFromEnv refuses half an App: falling back to a broader token would hide the mistake.
func appFromEnv(get func(string) string) (*App, error) {
	id := cmp.Or(get("GITHUB_APP_CLIENT_ID"), get("GITHUB_APP_ID"))
	keyText, keyFile := get("GITHUB_APP_PRIVATE_KEY"), get("GITHUB_APP_PRIVATE_KEY_FILE")
	hasKey := keyText != "" || keyFile != ""
	switch {
	case id == "" && !hasKey:
		return nil, nil
	case id == "":
		return nil, errors.New("a GitHub App key is set, but neither GITHUB_APP_CLIENT_ID nor GITHUB_APP_ID")
	case !hasKey:
		return nil, errors.New("a GitHub App id is set, but neither GITHUB_APP_PRIVATE_KEY_FILE nor GITHUB_APP_PRIVATE_KEY")
	}
	key, err := loadKey(keyText, keyFile)
	if err != nil {
		return nil, err
	}
	app := &App{ID: id, Key: key}
	if text := get("GITHUB_APP_INSTALLATION_ID"); text != "" {
		if app.InstallationID, err = strconv.ParseInt(text, 10, 64); err != nil || app.InstallationID <= 0 {
			return nil, fmt.Errorf("GITHUB_APP_INSTALLATION_ID is %q, not a number", text)
		}
	}
	return app, nil
}

func loadKey(text, file string) (*rsa.PrivateKey, error) {
	source := "GITHUB_APP_PRIVATE_KEY"
	pem, err := textfile.Clean([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if text == "" {
		if pem, err = textfile.Read(file, 1<<20); err != nil {
			if strings.Contains(file, "PRIVATE KEY") {
				return nil, errors.New("GITHUB_APP_PRIVATE_KEY_FILE holds a key, not a path: use GITHUB_APP_PRIVATE_KEY")
			}
			return nil, fmt.Errorf("GITHUB_APP_PRIVATE_KEY_FILE: %w", err)
		}
		source = file
	}
	// A key kept on one line, as in a dotenv file, spells its line ends out.
	key, err := jwt.ParseRSAPrivateKeyFromPEM(bytes.ReplaceAll(pem, []byte(`\n`), []byte("\n")))
	if err != nil {
		return nil, fmt.Errorf("%s does not hold an RSA private key in PEM form", source)
	}
	return key, nil
}
