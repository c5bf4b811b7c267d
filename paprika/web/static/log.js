const events = new EventSource("events");

events.onmessage = (message) => {
  const { type, timestamp, data } = JSON.parse(message.data);
  if (type === "log") {
    document.querySelector("#log").append(`${timestamp.slice(11, 23)} ${data.line}\n`);
  } else {
    document.querySelector("#status").value = data.status ?? data.message;
    events.close();
  }
};
