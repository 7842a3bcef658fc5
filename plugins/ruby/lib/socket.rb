# provides: Socket
# Only addresses, which scripts use to compute flow ids. There is no network.
require "ipaddr"

class SocketError < StandardError; end

class Socket
  AF_INET = 2
  AF_INET6 = 10

  # Returns Linux's sockaddr_in or sockaddr_in6.
  def self.sockaddr_in(port, host)
    address = IPAddr.new(host.to_s)
    return [AF_INET, port.to_i, address.hton].pack("vna4x8") if address.ipv4?

    [AF_INET6, port.to_i, 0, address.hton, 0].pack("vnNa16N")
  rescue IPAddr::Error
    raise SocketError, "#{host} is no IP address, and names cannot be looked up"
  end

  def self.pack_sockaddr_in(port, host) = sockaddr_in(port, host)
end
