# echo DOMAIN=study.example.org > .env && docker compose up --detach --build
services:
  site:
    build: .
    command: ["serve", "--domain", "${DOMAIN:?put DOMAIN=study.example.org in the file .env}"]
    environment:
      STUDYPLATFORM_URL: "https://${DOMAIN}" # For the commands that are run beside the server.
    ports: ["80:80", "443:443"]
    volumes: ["data:/data"]
    sysctls:
      net.ipv4.ip_unprivileged_port_start: 80 # Caddy does not run as root.
    init: true
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  data:
