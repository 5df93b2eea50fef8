package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/retry"
	"github.com/forgerig/forgerig/internal/textfile"
)

// ServiceAccount is a Google service account's key.
type ServiceAccount struct {
	Type         string `json:"type"`
	Email        string `json:"client_email"`
	PrivateKey   string `json:"private_key"`
	PrivateKeyID string `json:"private_key_id"`
	TokenURL     string `json:"token_uri"`
}

// ReadServiceAccount takes the key from VERTEX_AI_SERVICE_ACCOUNT_KEY, or from the file GOOGLE_APPLICATION_CREDENTIALS.
func ReadServiceAccount(getenv func(string) string) (account ServiceAccount, err error) {
	source := "VERTEX_AI_SERVICE_ACCOUNT_KEY"
	text, err := textfile.Clean([]byte(getenv(source)))
	if len(text) == 0 {
		if source = getenv("GOOGLE_APPLICATION_CREDENTIALS"); source == "" {
			return account, errors.New("set VERTEX_AI_SERVICE_ACCOUNT_KEY to a service account's key, or GOOGLE_APPLICATION_CREDENTIALS to its file")
		}
		text, err = textfile.Read(source, 1<<20)
	}
	if err != nil {
		return account, err
	}
	if json.Unmarshal(text, &account) != nil || account.Type != "service_account" {
		return account, fmt.Errorf("%s is not a service account's key in JSON form", source)
	}
	account.TokenURL = cmp.Or(account.TokenURL, "https://oauth2.googleapis.com/token")
	return account, control.CheckURL(account.TokenURL)
}

// Token exchanges the key for an access token that lasts an hour. Only that token reaches the gateway.
func (a ServiceAccount) Token(ctx context.Context) (string, error) {
	transport := &retry.Transport{MaxWait: time.Minute, RepeatWrites: true}
	config := jwt.Config{
		Email: a.Email, PrivateKey: []byte(a.PrivateKey), PrivateKeyID: a.PrivateKeyID, TokenURL: a.TokenURL,
		Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"},
	}
	client := &http.Client{Transport: withContext{ctx, transport}}
	token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client)).Token()
	if err != nil {
		return "", fmt.Errorf("get a token for %s: %w", a.Email, err)
	}
	return token.AccessToken, nil
}

// withContext lets a signal end the exchange: the library sends its request without the context.
type withContext struct {
	ctx  context.Context
	base http.RoundTripper
}

func (w withContext) RoundTrip(req *http.Request) (*http.Response, error) {
	return w.base.RoundTrip(req.WithContext(w.ctx))
}
