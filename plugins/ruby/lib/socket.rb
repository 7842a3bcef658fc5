# provides: Socket
# Addresses, which scripts use to compute flow ids. There is no network.
require "ipaddr"

class SocketError < StandardError; end

class Socket
  AF_INET = 2
  AF_INET6 = 10

  # The layout is JRuby's, which Logstash scripts index into: an IPv6 address also starts at byte 4.
  def self.sockaddr_in(port, host)
    address = IPAddr.new(host.to_s)
    [address.ipv4? ? AF_INET : AF_INET6, port.to_i, address.hton].pack("vna*x8")
  rescue IPAddr::Error
    raise SocketError, "#{host} is no IP address, and names cannot be looked up"
  end

  def self.pack_sockaddr_in(port, host) = sockaddr_in(port, host)

  # The sandbox does not know the machine's name. Code that labels events with it still runs, and the log says why.
  def self.gethostname
    warn 'Socket.gethostname is "localhost", because Ruby code cannot ask the machine: write the name into the configuration' unless @has_warned
    @has_warned = true
    "localhost"
  end
end
