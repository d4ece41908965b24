// What the server wrote into the page: the opening state and source, and a few tables.

export const boot = JSON.parse(document.getElementById("boot").textContent);
