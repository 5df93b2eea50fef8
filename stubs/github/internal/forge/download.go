package forge

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

const downloadLifetime = 5 * time.Minute

// downloadTokens are the tokens in a private repository's download addresses. Reads make them.
type downloadTokens struct {
	mu     sync.Mutex
	issued []downloadToken
}

type downloadToken struct {
	value    string
	issuedAt time.Time
}

// DownloadToken returns a token that opens a repository's files and archives for five minutes.
// An answer that holds one must not be reused. Tokens are counted, so that runs repeat.
func (f *Forge) DownloadToken(repo *Repo) string {
	tokens, now := &repo.downloads, f.Now()
	tokens.mu.Lock()
	defer tokens.mu.Unlock()
	if n := len(tokens.issued); n == 0 || now.Sub(tokens.issued[n-1].issuedAt) > time.Minute {
		tokens.issued = append(tokens.issued, downloadToken{fmt.Sprintf("AAFORGERIG%X%08X", repo.ID, n), now})
	}
	return tokens.issued[len(tokens.issued)-1].value
}

// CheckDownloadToken refuses a token that has expired or is not for the repository, which may be nil.
func (f *Forge) CheckDownloadToken(repo *Repo, value string) error {
	if repo == nil {
		return NotFound("there is no such repository")
	}
	repo.downloads.mu.Lock()
	defer repo.downloads.mu.Unlock()
	if !slices.ContainsFunc(repo.downloads.issued, func(t downloadToken) bool { return t.value == value && f.Now().Sub(t.issuedAt) < downloadLifetime }) {
		return Refuse(KindNotFound, "download-expired", "Not Found").Because("a download address lasts five minutes; ask the API for a new one")
	}
	return nil
}
