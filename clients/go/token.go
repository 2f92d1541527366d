package gridsolve

import (
	"context"
	"net"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
)

// A bearer adds a client's token to each call, unless strangers could read it on the way.
type bearer struct{ client *Client }

func (b bearer) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	if b.client.Token == "" {
		return nil, nil
	}
	call, _ := credentials.RequestInfoFromContext(ctx)
	secure := credentials.CheckSecurityLevel(call.AuthInfo, credentials.PrivacyAndIntegrity) == nil
	if !secure && !b.client.AllowPlaintextToken && !isLocal(b.client.conn.CanonicalTarget()) {
		return nil, status.Error(codes.Unauthenticated,
			"the token would travel beyond loopback without TLS; use TLS, or set AllowPlaintextToken")
	}
	return map[string]string{"authorization": "Bearer " + b.client.Token}, nil
}

func (bearer) RequireTransportSecurity() bool {
	return false
}

// isLocal reports whether a target, as "scheme://authority/endpoint", is on this machine.
func isLocal(target string) bool {
	scheme, rest, _ := strings.Cut(target, "://")
	_, host, _ := strings.Cut(rest, "/")
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.HasPrefix(scheme, "unix") || host == "localhost" || net.ParseIP(host).IsLoopback()
}
