package rest

import (
	"strconv"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// View renders state as the wire structs, which are also the parts of webhook payloads.
// Its methods need the forge's lock.
type View struct {
	Site  Site
	Forge *forge.Forge
	// Caller is nil when the result is for nobody in particular, as in a webhook.
	Caller *forge.Caller
}

// RepoURL is a repository's address in the API.
func (v View) RepoURL(repo *forge.Repo) string {
	return v.Site.API + "/repos/" + repo.Owner.Login + "/" + repo.Name
}

// RepoPage is a repository's address on the web.
func (v View) RepoPage(repo *forge.Repo) string {
	return v.Site.Web + "/" + repo.Owner.Login + "/" + repo.Name
}

// Time is written as GitHub writes it, and as null if it is zero.
type Time time.Time

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	if time.Time(t).IsZero() {
		return []byte("null"), nil
	}
	return append(time.Time(t).UTC().AppendFormat(append(make([]byte, 0, 22), '"'), time.RFC3339), '"'), nil
}

func itoa[T int | int64](n T) string { return strconv.FormatInt(int64(n), 10) }
