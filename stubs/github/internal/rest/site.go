package rest

import (
	"cmp"
	"net/http"
	"strings"
)

// GitHub's own host names.
const (
	HostAPI      = "api.github.com"
	HostWeb      = "github.com"
	HostUploads  = "uploads.github.com"
	HostRaw      = "raw.githubusercontent.com"
	HostCodeload = "codeload.github.com"
	HostPatch    = "patch-diff.githubusercontent.com"
)

// Hosts lists the host names that the stub answers for.
var Hosts = []string{HostAPI, HostWeb, HostUploads, HostRaw, HostCodeload, HostPatch}

// Site holds the addresses that answers link to. None ends in a slash.
type Site struct {
	API, Web, Uploads, Raw, Codeload string
	// Enterprise is set for the layout in which one host serves everything.
	Enterprise bool
}

// DotCom is the layout of github.com.
var DotCom = Site{API: "https://" + HostAPI, Web: "https://" + HostWeb, Uploads: "https://" + HostUploads, Raw: "https://" + HostRaw, Codeload: "https://" + HostCodeload}

// Origin is the scheme and host of the API.
func (s Site) Origin() string { return strings.TrimSuffix(s.API, "/api/v3") }

// Area is a part of GitHub that has a host of its own on github.com, and a prefix elsewhere.
type Area int

// The areas. AreaWeb holds git's transport.
const (
	AreaWeb Area = iota
	AreaREST
	AreaGraphQL
	AreaUploads
	AreaRaw
	AreaCodeload
)

// Place is where a request is addressed.
type Place struct {
	Site Site
	Area Area
	// Path is still escaped, and has no Enterprise prefix.
	Path string
}

var (
	areaOfHost = map[string]Area{HostWeb: AreaWeb, HostPatch: AreaWeb, HostAPI: AreaREST, HostUploads: AreaUploads, HostRaw: AreaRaw, HostCodeload: AreaCodeload}
	prefixes   = map[Area]string{AreaREST: "/api/v3", AreaUploads: "/api/uploads", AreaRaw: "/raw", AreaCodeload: "/_codeload"}
)

// Locate tells github.com's layout from the Enterprise one, which any other host gets.
func Locate(r *http.Request) Place {
	path := r.URL.EscapedPath()
	if area, ok := areaOfHost[strings.ToLower(strings.TrimSuffix(r.Host, ":443"))]; ok {
		if area == AreaREST && path == "/graphql" {
			area = AreaGraphQL
		}
		return Place{DotCom, area, path}
	}
	web := "https://" + r.Host
	if r.TLS == nil {
		web = "http://" + r.Host
	}
	site := Site{API: web + prefixes[AreaREST], Web: web, Uploads: web + prefixes[AreaUploads], Raw: web + prefixes[AreaRaw], Codeload: web + prefixes[AreaCodeload], Enterprise: true}
	if path == "/api/graphql" {
		return Place{site, AreaGraphQL, "/graphql"}
	}
	for area, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(path, prefix); ok && (rest == "" || rest[0] == '/') {
			return Place{site, area, cmp.Or(rest, "/")}
		}
	}
	return Place{site, AreaWeb, path}
}
