services:
  postgres:
    build: .
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - data:/var/lib/postgresql
      # Back this up apart from the data. Without it, no message can be read.
      - key:/var/lib/chat_memory

volumes:
  data:
  key:
