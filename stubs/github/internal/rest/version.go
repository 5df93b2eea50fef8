package rest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/httpkit"
)

func apiVersion(r *http.Request) string {
	return cmp.Or(r.Header.Get("X-Github-Api-Version"), contract.DefaultVersion)
}

func (c *call) wantsLatest() bool { return apiVersion(c.request) == contract.LatestVersion }

// adaptToVersion takes from the reply the fields that the client's version of the API no longer has.
func (c *call) adaptToVersion() error {
	removed := c.match.Op.Details().Removed
	if removed == nil || c.reply.contentType != httpkit.JSONType || !c.wantsLatest() {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(c.reply.body))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	for _, field := range removed {
		remove(value, field)
	}
	return c.json(c.reply.status, value)
}

func remove(value any, field string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			remove(item, field)
		}
	case map[string]any:
		if name, rest, deeper := strings.Cut(field, "."); deeper {
			remove(value[name], rest)
		} else {
			delete(value, name)
		}
	}
}
