# All that building uirc and taking its course needs. ./dev test-container runs these steps without Docker.
FROM debian:bookworm
COPY dev /tmp/dev
RUN bash /tmp/dev packages bubblewrap ca-certificates git python3 sudo && apt-get clean && rm /tmp/dev
RUN useradd --create-home --shell /bin/bash student && echo 'student ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/student
USER student
