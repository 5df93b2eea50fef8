package policy

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/internal/yamldoc"
)

// checker finds the mistakes in a decoded document.
type checker struct {
	*yamldoc.Doc
	document *Document
}

func (c checker) check() {
	d := c.document
	if d.Version != Version {
		c.Errorf(&d.Version, "the policy needs \"version: %d\"", Version)
	}
	if d.Filesystem != nil {
		c.unenforced(&d.Filesystem, "filesystem_policy", "the kind of sandbox decides which files a program sees")
	}
	if d.Landlock != nil && d.Landlock.Compatibility == "hard_requirement" {
		c.Errorf(&d.Landlock, "landlock is a hard requirement here, and this gateway cannot enforce it")
	} else if d.Landlock != nil {
		c.unenforced(&d.Landlock, "landlock", "the kind of sandbox decides which files a program sees")
	}
	if d.Process != nil {
		c.unenforced(&d.Process, "process", "the kind of sandbox decides which user a program runs as")
	}
	c.refuse(&d.Middlewares, "network_middlewares", d.Middlewares != nil)
	for _, key := range slices.Sorted(maps.Keys(d.Network)) {
		entry := d.Network[key]
		if len(entry.Endpoints) == 0 {
			c.Errorf(&d.Network, "the entry %q has no endpoints", key)
		}
		for i := range entry.Binaries {
			c.binary(&entry.Binaries[i].Path)
		}
		if entry.Binaries != nil && len(entry.Binaries) == 0 {
			c.Errorf(&d.Network, "the entry %q has an empty list of binaries; leave the key out to allow any program", key)
		}
		for i := range entry.Endpoints {
			c.endpoint(&entry.Endpoints[i])
		}
	}
}

func (c checker) binary(path *string) {
	if !strings.HasPrefix(*path, "/") && !strings.HasPrefix(*path, "**") {
		c.Errorf(path, "the binary %q needs an absolute path, or a glob such as **/%[1]s", *path)
	}
	c.globs(path, *path)
}

func (c checker) unenforced(at any, key, effect string) {
	c.document.Unenforced = append(c.document.Unenforced, fmt.Sprintf("%s: %s is not enforced: %s", c.Position(at), key, effect))
}

func (c checker) refuse(at any, key string, used bool) {
	if used {
		c.Errorf(at, "this gateway cannot enforce %s", key)
	}
}

func (c checker) oneOf(value *string, key string, allowed ...string) {
	if *value != "" && !slices.Contains(allowed, *value) {
		c.Errorf(value, "unknown %s %q%s", key, *value, suggest.Hint(*value, allowed))
	}
}

func (c checker) endpoint(e *Endpoint) {
	c.address(e)
	c.unsupported(e)
	c.oneOf(&e.Enforcement, "enforcement", Enforce, Audit)
	c.oneOf(&e.Access, "access", ReadOnly, ReadWrite, Full)
	c.pathGlob(&e.Path)
	c.options(e)
	if e.Binding != nil && e.Binding.Provider == "" {
		c.Errorf(&e.Binding, "credential_binding needs a provider")
	}
	c.ruleSets(e)
	for i := range e.Rules {
		c.match(&e.Rules[i].Allow, e.Protocol)
	}
	for i := range e.DenyRules {
		rule := &e.DenyRules[i]
		c.match(rule, e.Protocol)
		if rule.MaxCalls != nil {
			c.Errorf(&rule.MaxCalls, "max_calls belongs in an allow rule")
		}
	}
}

func (c checker) options(e *Endpoint) {
	c.only(e.Protocol, &e.GraphQLMaxBodyBytes, "graphql_max_body_bytes", e.GraphQLMaxBodyBytes != 0, GraphQL)
	c.only(e.Protocol, &e.MCP, "mcp", e.MCP != MCPOptions{}, MCP)
	c.only(e.Protocol, &e.JSONRPC, "json_rpc", e.JSONRPC != JSONRPCOptions{}, JSONRPC)
	if min(e.GraphQLMaxBodyBytes, e.MCP.MaxBodyBytes, e.JSONRPC.MaxBodyBytes) < 0 {
		c.Errorf(e, "a limit on the body cannot be negative")
	}
}

// only reports a key that is used with a protocol on which it would have no effect.
func (c checker) only(protocol string, at any, key string, used bool, protocols ...string) {
	if used && !slices.Contains(protocols, protocol) {
		c.Errorf(at, "%s needs the protocol %s", key, strings.Join(protocols, " or "))
	}
}

func (c checker) ruleSets(e *Endpoint) {
	switch {
	case e.Rules != nil && len(e.Rules) == 0:
		c.Errorf(&e.Rules, "rules is empty, which would deny everything; remove the endpoint instead")
	case e.DenyRules != nil && len(e.DenyRules) == 0:
		c.Errorf(&e.DenyRules, "deny_rules is empty; remove the key")
	case e.Protocol == "" && (e.Access != "" || e.Rules != nil || e.DenyRules != nil):
		c.Errorf(e, "access, rules and deny_rules need a protocol, such as \"protocol: rest\"")
	case e.Protocol == "" && e.Binding != nil && !e.UninspectedCredentials:
		c.Errorf(&e.Binding, "a credential on an endpoint with no protocol could be used for any request; set a protocol, or allow_uninspected_credentials")
	case e.Access != "" && e.Rules != nil:
		c.Errorf(&e.Access, "access and rules exclude each other")
	case e.Protocol != "" && e.Access == "" && e.Rules == nil && !e.MCP.AllMethods:
		c.Errorf(e, "a %s endpoint needs access or rules", e.Protocol)
	case (e.Protocol == MCP || e.Protocol == JSONRPC) && e.Access != "" && e.Access != Full:
		c.Errorf(&e.Access, "%s does not tell reads from writes; use rules, or \"access: full\"", e.Protocol)
	}
}

func (c checker) unsupported(e *Endpoint) {
	if slices.Contains([]string{"tcp", "websocket", "sql"}, e.Protocol) {
		c.refuse(&e.Protocol, fmt.Sprintf("\"protocol: %s\": it carries HTTP requests only", e.Protocol), true)
	} else {
		c.oneOf(&e.Protocol, "protocol", protocols...)
	}
	c.oneOf(&e.TLS, "tls", "terminate", "passthrough", "skip")
	c.refuse(&e.TLS, `"tls: skip": it always ends TLS itself`, e.TLS == "skip")
	c.oneOf(&e.PersistedQueries, "persisted_queries", "deny", "allow_registered")
	c.refuse(&e.PersistedQueries, `"persisted_queries: allow_registered"`, e.PersistedQueries == "allow_registered")
	c.refuse(&e.RegisteredQueries, "graphql_persisted_queries", e.RegisteredQueries != nil)
	c.refuse(&e.RewriteWebsocket, "websocket_credential_rewrite", e.RewriteWebsocket)
	c.refuse(&e.CredentialSigning, "credential_signing", e.CredentialSigning != "")
	c.refuse(&e.SigningService, "signing_service", e.SigningService != "")
	c.refuse(&e.SigningRegion, "signing_region", e.SigningRegion != "")
}

var hostPattern = regexp.MustCompile(`^(?i)[\w*-]+(\.[\w-]+)*$`)

// CheckHost returns an error unless host is a name, an address, or a name with a wildcard in its first label.
func CheckHost(host string) error {
	address, err := netip.ParseAddr(host)
	switch {
	case err == nil && Unreachable(address) || strings.EqualFold(host, "localhost"):
		return fmt.Errorf("a sandbox never reaches %q; for a server on the host's loopback, name %s", host, LoopbackHost)
	case err == nil:
		return nil
	case !hostPattern.MatchString(host):
		return fmt.Errorf("the host %q must be a bare name, with no scheme, port or path, and a wildcard only in its first label", host)
	case strings.Contains(host, "*") && strings.Count(host, ".") < 2:
		return fmt.Errorf("the host %q is too wide; a wildcard needs a domain, as in *.example.com", host)
	}
	return nil
}

func (c checker) address(e *Endpoint) {
	if err := CheckHost(e.Host); err != nil {
		c.Errorf(&e.Host, "%v", err)
	} else if strings.EqualFold(e.Host, InferenceHost) {
		c.Errorf(&e.Host, "rules cannot apply to %s, which the workspace's route serves; remove the endpoint", InferenceHost)
	}
	if (e.Port == 0) == (len(e.Ports) == 0) {
		c.Errorf(&e.Port, "an endpoint needs either port or ports")
	}
	for _, port := range e.ports() {
		if port < 1 || port > 65535 {
			c.Errorf(&e.Port, "the port %d is not between 1 and 65535", port)
		}
	}
	for i, text := range e.AllowedIPs {
		if _, err := parseRange(text); err != nil {
			c.Errorf(&e.AllowedIPs[i], "allowed_ips: %v", err)
		}
	}
}

var protocols = []string{REST, GraphQL, MCP, JSONRPC}

var httpMethods = []string{"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "*"}

func (c checker) match(m *Match, protocol string) {
	if !slices.Contains(protocols, protocol) {
		return // reported already
	}
	c.only(protocol, &m.Method, "method", m.Method != "", REST, MCP, JSONRPC)
	c.only(protocol, &m.Path, "path", m.Path != "", REST)
	c.only(protocol, &m.Query, "query", m.Query != nil, REST)
	c.only(protocol, &m.Body, "body", m.Body != nil, REST, MCP, JSONRPC)
	c.only(protocol, &m.OperationType, "operation_type", m.OperationType != "", GraphQL)
	c.only(protocol, &m.OperationName, "operation_name", m.OperationName != "", GraphQL)
	c.only(protocol, &m.Fields, "fields", m.Fields != nil, GraphQL)
	c.only(protocol, &m.Tool, "tool", m.tool() != nil, MCP)
	c.required(m, protocol)

	c.pathGlob(&m.Path)
	c.globs(&m.OperationName, m.OperationName)
	c.globs(&m.Fields, m.Fields...)
	c.matchers(&m.Query)
	c.matchers(&m.Body)
	for field := range m.Body {
		if slices.Contains(strings.Split(field, "."), "") || strings.Contains(field, "[") {
			c.Errorf(&m.Body, "%q is not a field; write one as in comments.0.path or comments.*.path", field)
		}
	}
	if m.Tool != nil && m.Params.Name != nil {
		c.Errorf(&m.Tool, "tool and params.name say the same; keep one")
	} else if m.tool() != nil {
		c.matcher(&m.Tool, "tool", *m.tool())
	}
	if m.MaxCalls != nil && *m.MaxCalls < 0 {
		c.Errorf(&m.MaxCalls, "max_calls cannot be negative")
	}
}

func (c checker) required(m *Match, protocol string) {
	switch protocol {
	case REST:
		if m.Method == "" || m.Path == "" {
			c.Errorf(m, "a rest rule needs a method and a path; \"*\" and \"**\" match all")
		} else if method := strings.ToUpper(m.Method); !slices.Contains(httpMethods, method) {
			c.Errorf(&m.Method, "unknown method %q%s", m.Method, suggest.Hint(method, httpMethods))
		}
	case GraphQL:
		if m.OperationType == "" {
			c.Errorf(m, "a graphql rule needs an operation_type; \"*\" matches all")
		}
		if m.Fields != nil && len(m.Fields) == 0 {
			c.Errorf(&m.Fields, "fields is empty; leave the key out to match every field")
		}
		c.oneOf(&m.OperationType, "operation_type", "query", "mutation", "subscription", "*")
	case MCP, JSONRPC:
		if m.Method == "" && m.tool() == nil {
			c.Errorf(m, "a %s rule needs a method; \"*\" matches all", protocol)
		}
		if m.tool() != nil && m.Method != "" && m.Method != toolsCall {
			c.Errorf(&m.Method, "a rule that names a tool needs the method %s", toolsCall)
		}
		c.globs(&m.Method, m.Method)
	}
}

// pathGlob refuses a pattern that no canonical path can match, since a deny rule with one would be void.
func (c checker) pathGlob(pattern *string) {
	p := *pattern
	switch {
	case p == "" || p == "**":
	case !strings.HasPrefix(p, "/"):
		c.Errorf(pattern, "the path %q must start with a slash", p)
	case strings.Contains(p, "${"):
		c.Errorf(pattern, "the path %q holds a variable, and policies do not expand them", p)
	case strings.Contains(p, "?") && strings.Contains(p, "="):
		c.Errorf(pattern, "the path %q holds a query; put that under the query key", p)
	case strings.Contains(p, "//") || strings.Contains(p+"/", "/./") || strings.Contains(p+"/", "/../") || strings.Contains(p, ";"):
		c.Errorf(pattern, "the path %q can never match, as requests are matched without doubled slashes, dot segments or semicolons", p)
	default:
		c.globs(pattern, p)
	}
}

func (c checker) globs(at any, patterns ...string) {
	for _, pattern := range patterns {
		if _, err := translate(pattern, 0); err != nil {
			c.Errorf(at, "%v", err)
		}
	}
}

func (c checker) matchers(matchers *map[string]Matcher) {
	for _, key := range slices.Sorted(maps.Keys(*matchers)) {
		c.matcher(matchers, key, (*matchers)[key])
	}
}

func (c checker) matcher(at any, key string, m Matcher) {
	if len(m.Any) == 0 && !m.Optional && m.Regexp == "" {
		c.Errorf(at, "%q needs a glob, or \"any\" with a list of them", key)
	}
	if _, err := regexp.Compile(m.Regexp); err != nil {
		c.Errorf(at, "%q: %v", key, err)
	}
	c.globs(at, m.Any...)
}
