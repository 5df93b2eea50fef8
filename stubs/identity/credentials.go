package identity

import (
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/textutil"
	"github.com/forgerig/forgerig/ledger"
)

// userFile is what `gcloud auth application-default login` writes. Unlike a service account's, it needs no RSA key.
type userFile struct {
	Type         string `json:"type"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	RefreshToken string `json:"refresh_token"`
	QuotaProject string `json:"quota_project_id"`
}

// keyFile is a service account's key, as Google hands it out.
type keyFile struct {
	Type           string `json:"type"`
	ProjectID      string `json:"project_id"`
	PrivateKeyID   string `json:"private_key_id"`
	PrivateKey     string `json:"private_key"`
	ClientEmail    string `json:"client_email"`
	ClientID       string `json:"client_id"`
	AuthURI        string `json:"auth_uri"`
	TokenURI       string `json:"token_uri"`
	UniverseDomain string `json:"universe_domain"`
}

func (g *google) email(account string) string {
	return account + "@" + g.cfg.World.Providers.ProjectID() + ".iam.gserviceaccount.com"
}

func keyID(key *rsa.PrivateKey) string {
	sum := sha256.Sum256(key.N.Bytes())
	return hex.EncodeToString(sum[:20])
}

// writeCredentials writes a file for each account, and returns the variables that name them.
func (g *google) writeCredentials() ([]string, error) {
	var env []string
	var defaultPath string
	for i, account := range g.cfg.World.Identity.GoogleAccounts() {
		path := filepath.Join(g.cfg.Dir, "google-"+account+".json")
		if err := g.writeCredential(path, account, i-1); err != nil {
			return nil, fmt.Errorf("write the Google credentials of %q: %w", account, err)
		}
		env = append(env, "FORGERIG_GOOGLE_CREDENTIALS_"+textutil.EnvName(account)+"="+path)
		if i <= 1 {
			defaultPath = path
		}
	}
	return append(env, "GOOGLE_APPLICATION_CREDENTIALS="+defaultPath), nil
}

func (g *google) writeCredential(path, account string, index int) (err error) {
	var content any = g.user
	if account != fixtures.GoogleUser {
		if content, err = g.keyFile(account, index); err != nil {
			return err
		}
	}
	data, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func (g *google) keyFile(account string, index int) (keyFile, error) {
	key, err := g.cfg.Keys.RSA(fixtures.ServiceAccountKeyPurpose(index)).Private()
	if err != nil {
		return keyFile{}, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	private := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	g.cfg.Secrets.Add(ledger.Secret{Name: "private-key:" + account, Value: private, Service: ledger.Identity})
	return keyFile{
		Type:           "service_account",
		ProjectID:      g.cfg.World.Providers.ProjectID(),
		PrivateKeyID:   keyID(key),
		PrivateKey:     private,
		ClientEmail:    g.email(account),
		ClientID:       fmt.Sprintf("1%020d", index+1),
		AuthURI:        "https://accounts.google.com/o/oauth2/auth",
		TokenURI:       googleTokenURL,
		UniverseDomain: "googleapis.com",
	}, err
}
