# Lays out what the scenarios beside it share, for a server on $PORT:
#   server/  its configuration and secrets, which no sandbox sees
#   agent/   the sandbox's folder, with a policy that leads to the server alone
# The gateway gets the caller's token, as the provider "forge". A scenario's own server/forge.yaml is kept.
set -eu
mkdir -p server agent

[ -f server/forge.yaml ] || cat >server/forge.yaml <<END
version: 1
secrets: secrets.env
callers:
  triage: {owner: alice, token_secret: TRIAGE_TOKEN, write: [acme/*, ENG]}
END

export FORGE_MCP_TOKEN=token-of-the-triage-agent
echo "TRIAGE_TOKEN=$FORGE_MCP_TOKEN" >>server/secrets.env
env | grep -E '^(GITHUB_APP|LINEAR_CLIENT)_' >>server/secrets.env

cat >agent/policy.yaml <<END
version: 1
network_policies:
  forge:
    endpoints:
      - host: host.openshell.internal
        port: $PORT
        path: /mcp
        protocol: mcp
        credential_binding: {provider: forge}
        mcp: {allow_all_known_mcp_methods: true, max_body_bytes: 1048576}
END
forgerig gateway provider create forge --type generic --env FORGE_MCP_TOKEN --credential-env FORGE_MCP_TOKEN >/dev/null
