package inference

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/stubs/identity"
)

const (
	ruleNoCredential  = "no-credential"
	ruleBadCredential = "bad-credential"

	expectedOAuth = "Expected OAuth 2 access token, login cookie or other valid authentication credential. " +
		"See https://developers.google.com/identity/sign-in/web/devconsole-project."
)

func (q *request) googleKey() string {
	return cmp.Or(q.r.Header.Get("X-Goog-Api-Key"), q.r.URL.Query().Get("key"))
}

// authenticate returns who is calling: the provider whose key it is, or a Google account.
func (q *request) authenticate() (actor string, refused *refusal) {
	switch q.provider {
	case openAI:
		refused = q.checkOpenAIKey()
	case anthropic:
		refused = q.checkAnthropicKey()
	case gemini:
		refused = q.checkGeminiKey()
	default:
		return q.googleAccount()
	}
	if refused != nil {
		return "", refused
	}
	return q.provider.String(), nil
}

func unauthorized(rule, message string) *refusal {
	return &refusal{status: http.StatusUnauthorized, rule: rule, message: message}
}

func (q *request) checkOpenAIKey() *refusal {
	switch httpkit.Bearer(q.r) {
	case q.keys.OpenAI:
		return nil
	case "":
		return unauthorized(ruleNoCredential, "You didn't provide an API key. You need to provide your API key in an "+
			"Authorization header using Bearer auth (i.e. Authorization: Bearer YOUR_KEY).")
	}
	return unauthorized(ruleBadCredential, "Incorrect API key provided: ********. You can find your API key at "+
		"https://platform.openai.com/account/api-keys.").at("", "invalid_api_key").because("send $OPENAI_API_KEY")
}

func (q *request) checkAnthropicKey() *refusal {
	key := q.r.Header.Get("X-Api-Key")
	switch {
	case cmp.Or(key, httpkit.Bearer(q.r)) == q.keys.Anthropic:
		return nil
	case key != "" || httpkit.Bearer(q.r) != "":
		return unauthorized(ruleBadCredential, "invalid x-api-key").because("send $ANTHROPIC_API_KEY")
	}
	return unauthorized(ruleNoCredential, "x-api-key header is required")
}

func (q *request) checkGeminiKey() *refusal {
	key := q.googleKey()
	if strings.Contains(q.r.URL.Path, "/openai/") {
		key = httpkit.Bearer(q.r)
	}
	switch {
	case key == q.keys.Gemini:
		return nil
	case key != "":
		return invalid(ruleBadCredential, "API key not valid. Please pass a valid API key.").because("send $GEMINI_API_KEY").
			withReason("API_KEY_INVALID", "googleapis.com", map[string]string{"service": geminiHost})
	case httpkit.Bearer(q.r) != "":
		return badGoogleToken("ACCESS_TOKEN_TYPE_UNSUPPORTED").because("send $GEMINI_API_KEY in x-goog-api-key")
	}
	return invalid(ruleNoCredential, "Method doesn't allow unregistered callers (callers without established identity). "+
		"Please use API Key or other form of API consumer identity to call this API.").withStatus(http.StatusForbidden)
}

func (q *request) googleAccount() (string, *refusal) {
	bearer := httpkit.Bearer(q.r)
	switch {
	case bearer == q.keys.Vertex:
		return fixtures.GoogleUser, nil
	case bearer == "" && q.googleKey() != "":
		return "", unauthorized(ruleBadCredential, "API keys are not supported by this API. Expected OAuth2 access token or other "+
			"authentication credentials that assert a principal. See https://cloud.google.com/docs/authentication").
			withReason("CREDENTIALS_MISSING", "googleapis.com", vertexService())
	case bearer == "":
		return "", unauthorized(ruleNoCredential, "Request is missing required authentication credential. "+expectedOAuth).
			withReason("CREDENTIALS_MISSING", "googleapis.com", vertexService())
	}
	token, err := q.mintedToken(bearer)
	_, expiredByFault := q.expired.Load(bearer)
	switch {
	case err != nil:
		return "", badGoogleToken("ACCESS_TOKEN_TYPE_UNSUPPORTED").because("%v", err)
	case token.Expired || expiredByFault:
		return "", expiredGoogleToken()
	case !token.Cloud:
		return token.Account, invalid("token-scope", "Request had insufficient authentication scopes.").withStatus(http.StatusForbidden).
			withReason("ACCESS_TOKEN_SCOPE_INSUFFICIENT", "googleapis.com", vertexService()).because("ask for the scope %s", identity.CloudScope)
	}
	return token.Account, nil
}

func (q *request) mintedToken(bearer string) (identity.GoogleToken, error) {
	if q.links.GoogleToken == nil {
		return identity.GoogleToken{}, identity.ErrUnknownToken
	}
	return q.links.GoogleToken(bearer)
}

// expireToken serves the fault expired-token. API keys do not expire, and the token in the
// environment is refused only this once, as the program has no way to get another.
func (q *request) expireToken() *refusal {
	if _, refused := q.authenticate(); q.provider != vertex || refused != nil {
		return nil
	}
	q.expired.Store(httpkit.Bearer(q.r), true)
	return expiredGoogleToken()
}

func vertexService() map[string]string { return map[string]string{"service": vertexHost} }

func badGoogleToken(reason string) *refusal {
	return unauthorized(ruleBadCredential, "Request had invalid authentication credentials. "+expectedOAuth).
		withReason(reason, "googleapis.com", nil)
}

func expiredGoogleToken() *refusal {
	refused := badGoogleToken("ACCESS_TOKEN_EXPIRED").because("the access token has expired")
	refused.rule = "token-expired"
	return refused
}
