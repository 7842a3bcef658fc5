FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /image/usr/bin/wasmpipe ./runtime/cmd/wasmpipe \
 && go run ./runtime/cmd/release -notices /image/usr/share/doc/wasmpipe \
 && mkdir -p /image/etc/wasmpipe /image/tmp /image/var/lib/wasmpipe /image/var/cache/wasmpipe \
 && chown 65532:65532 /image/tmp /image/var/lib/wasmpipe /image/var/cache/wasmpipe

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image /
USER 65532:65532
ENV PATH=/usr/bin STATE_DIRECTORY=/var/lib/wasmpipe CACHE_DIRECTORY=/var/cache/wasmpipe
VOLUME /var/lib/wasmpipe
ENTRYPOINT ["/usr/bin/wasmpipe"]
CMD ["run", "/etc/wasmpipe"]
