package gridsolve

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// checkRelease returns err, unless a server has answered or refused the request whose release is
// so old that it ignores the fields that it does not know.
func checkRelease(headers metadata.MD, err error) error {
	var major, minor int
	// A release that is missing or cannot be read stays 0.0.
	_, _ = fmt.Sscanf(strings.Join(headers.Get("gridsolve-version"), " "), "%d.%d", &major, &minor)
	judged := err == nil || status.Code(err) == codes.InvalidArgument
	if judged && slices.Compare([]int{major, minor}, []int{0, 3}) < 0 {
		return status.Error(codes.Unimplemented, "the server is older than gridsolve 0.3; upgrade it")
	}
	return err
}
